package types

type intCodec struct {
	unwritten
	bits int
}
