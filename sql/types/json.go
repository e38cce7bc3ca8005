package types

type jsonCodec struct{ unwritten }
