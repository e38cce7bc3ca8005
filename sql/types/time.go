package types

type timeCodec struct{ unwritten }

type timeTZCodec struct{ unwritten }
