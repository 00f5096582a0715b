#include "textflag.h"

// SPLAT fills a vector register with the low byte of AX.
#define SPLAT(x, y) \
	VMOVD        AX, x \
	VPBROADCASTB x, y

// MATCH stores at offset(DI) a bit for each byte of Y3 and Y4 that equals those of y.
#define MATCH(y, offset) \
	VPCMPEQB  y, Y3, Y5      \
	VPCMPEQB  y, Y4, Y6      \
	VPMOVMSKB Y5, AX         \
	VPMOVMSKB Y6, BX         \
	MOVL      AX, offset(DI) \
	MOVL      BX, (offset+4)(DI)

// func classifyAVX2(blocks *block, data *byte, count int, delimiter byte)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-25
	MOVQ    blocks+0(FP), DI
	MOVQ    data+8(FP), SI
	MOVQ    count+16(FP), CX
	MOVBLZX delimiter+24(FP), AX
	SPLAT(X0, Y0)
	MOVL    $0x0a, AX
	SPLAT(X1, Y1)
	MOVL    $0x22, AX
	SPLAT(X2, Y2)

next:
	VMOVDQU (SI), Y3
	VMOVDQU 32(SI), Y4
	MATCH(Y0, 0)
	MATCH(Y1, 8)
	MATCH(Y2, 16)
	ADDQ    $64, SI
	ADDQ    $24, DI
	DECQ    CX
	JNZ     next
	VZEROUPPER
	RET

// FIELD takes the lowest bit of AX, and stores at offset(R12) the place after it.
#define FIELD(offset) \
	TZCNTQ AX, DX  \
	BLSRQ  AX, AX  \
	ADDL   R10, DX \
	MOVL   DX, offset(R12)

// ROW takes the lowest bit of BX, and stores at offset(R12) the number of fields up to it.
#define ROW(offset) \
	BLSMSKQ BX, DX \
	BLSRQ   BX, BX \
	ANDQ    AX, DX \
	POPCNTQ DX, DX \
	ADDL    R9, DX \
	MOVL    DX, offset(R12)

// func collectBMI(blocks *block, count int, starts, rows *uint32)
TEXT ·collectBMI(SB), NOSPLIT, $0-32
	MOVQ blocks+0(FP), SI
	MOVQ count+8(FP), CX
	MOVQ starts+16(FP), DI
	MOVQ rows+24(FP), R8
	XORQ R9, R9            // fields so far
	MOVQ $1, R10           // the block's offset, plus one

next:
	MOVQ    (SI), AX
	MOVQ    8(SI), BX
	ORQ     BX, AX
	MOVQ    R8, R12
	POPCNTQ BX, DX
	LEAQ    (R8)(DX*4), R8

rows:
	ROW(0)
	ROW(4)
	ADDQ  $8, R12
	TESTQ BX, BX
	JNZ   rows

	LEAQ    (DI)(R9*4), R12
	POPCNTQ AX, DX
	ADDQ    DX, R9

fields:
	FIELD(0)
	FIELD(4)
	FIELD(8)
	FIELD(12)
	FIELD(16)
	FIELD(20)
	FIELD(24)
	FIELD(28)
	FIELD(32)
	FIELD(36)
	FIELD(40)
	FIELD(44)
	ADDQ  $48, R12
	TESTQ AX, AX
	JNZ   fields

	ADDQ $64, R10
	ADDQ $24, SI
	DECQ CX
	JNZ  next
	RET
