#include "textflag.h"

// func String(memory string)
TEXT ·String(SB), NOSPLIT, $0-16
	MOVQ memory_base+0(FP), AX
	MOVQ memory_len+8(FP), BX
	ADDQ AX, BX

line:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	CMPQ       AX, BX
	JB         line
	RET
