package types

type floatCodec struct {
	unwritten
	bits int
}
