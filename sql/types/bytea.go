package types

type byteaCodec struct{ unwritten }
