package types

type uuidCodec struct{ unwritten }
