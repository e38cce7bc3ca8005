package parse

// The bits of a pg.WindowDef's FrameOptions. Those of a frame's start are listed;
// the bit for the same kind of end is twice as large.
const (
	FrameWritten            = 0x1
	FrameRows               = 0x4
	FrameGroups             = 0x8
	FrameBetween            = 0x10
	FrameUnboundedPreceding = 0x20
	FrameUnboundedFollowing = 0x80
	FrameCurrentRow         = 0x200
	FramePreceding          = 0x800
	FrameFollowing          = 0x2000
	FrameExcludeCurrentRow  = 0x8000
	FrameExcludeGroup       = 0x10000
	FrameExcludeTies        = 0x20000
)
