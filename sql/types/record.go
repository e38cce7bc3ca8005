package types

type recordCodec struct {
	unwritten
	typ *Type // nil for AnyRecord
}
