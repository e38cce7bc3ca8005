package types

type jsonbCodec struct{ unwritten }
