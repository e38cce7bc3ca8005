package types

type boolCodec struct{ unwritten }
