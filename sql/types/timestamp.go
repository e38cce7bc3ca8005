package types

type timestampCodec struct {
	unwritten
	zoned bool
}
