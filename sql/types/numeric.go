package types

type numericCodec struct{ unwritten }
