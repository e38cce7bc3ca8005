package datumfn

import (
	"encoding/binary"
	"math/bits"
)

// hashBytes is Bob Jenkins's lookup3 as PostgreSQL adapts it. With a seed of 0,
// the low half of its result is the hash of 32 bits.
func hashBytes(data []byte, seed uint64) uint64 {
	const blockSize = 12
	start := 0x9e3779b9 + uint32(len(data)) + 3923095
	s := jenkinsState{start, start, start}
	if seed != 0 {
		s[0], s[1] = s[0]+uint32(seed>>32), s[1]+uint32(seed)
		s.mix()
	}
	for ; len(data) >= blockSize; data = data[blockSize:] {
		s.add(data)
		s.mix()
	}
	// In the last block, the lowest byte of the third word stays 0.
	var last [blockSize]byte
	copied := copy(last[:8], data)
	copy(last[9:], data[copied:])
	s.add(last[:])
	s.finish()
	return uint64(s[1])<<32 | uint64(s[2])
}

func hashWord(n uint32, seed uint64) uint64 {
	return hashBytes(binary.LittleEndian.AppendUint32(nil, n), seed)
}

// jenkinsState has three words, each of which a step changes in turn.
type jenkinsState [3]uint32

func (s *jenkinsState) add(block []byte) {
	for i := range s {
		s[i] += binary.LittleEndian.Uint32(block[4*i:])
	}
}

func (s *jenkinsState) mix() {
	for i, rotation := range [...]int{4, 6, 8, 16, 19, 4} {
		word, next, previous := i%3, (i+1)%3, (i+2)%3
		s[word] = (s[word] - s[previous]) ^ bits.RotateLeft32(s[previous], rotation)
		s[previous] += s[next]
	}
}

func (s *jenkinsState) finish() {
	for i, rotation := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		word, previous := (i+2)%3, (i+1)%3
		s[word] = (s[word] ^ s[previous]) - bits.RotateLeft32(s[previous], rotation)
	}
}
