package types

type dateCodec struct{ unwritten }
