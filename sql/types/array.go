package types

type arrayCodec struct {
	unwritten
	elem *Type
}

type vectorCodec struct{ arrayCodec }
