package types

type textCodec struct{ unwritten }

type varcharCodec struct{ unwritten }

type bpcharCodec struct{ unwritten }

type nameCodec struct{ unwritten }

type charCodec struct{ unwritten }
