package types

type oidCodec struct{ unwritten }

type regCodec struct {
	unwritten
	typ OID
}
