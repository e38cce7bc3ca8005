package types

type inetCodec struct{ unwritten }
