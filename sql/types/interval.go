package types

type intervalCodec struct{ unwritten }
