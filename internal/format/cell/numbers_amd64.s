#include "textflag.h"

// The bytes from -16 to 15. Sixteen of them from offset n are a shuffle that moves n bytes
// to the end of a register, with zeros before them.
DATA ramp<>+0(SB)/8, $0xf7f6f5f4f3f2f1f0
DATA ramp<>+8(SB)/8, $0xfffefdfcfbfaf9f8
DATA ramp<>+16(SB)/8, $0x0706050403020100
DATA ramp<>+24(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL ramp<>(SB), RODATA|NOPTR, $32

DATA tens<>+0(SB)/8, $1.0e0
DATA tens<>+8(SB)/8, $1.0e1
DATA tens<>+16(SB)/8, $1.0e2
DATA tens<>+24(SB)/8, $1.0e3
DATA tens<>+32(SB)/8, $1.0e4
DATA tens<>+40(SB)/8, $1.0e5
DATA tens<>+48(SB)/8, $1.0e6
DATA tens<>+56(SB)/8, $1.0e7
DATA tens<>+64(SB)/8, $1.0e8
DATA tens<>+72(SB)/8, $1.0e9
DATA tens<>+80(SB)/8, $1.0e10
DATA tens<>+88(SB)/8, $1.0e11
DATA tens<>+96(SB)/8, $1.0e12
DATA tens<>+104(SB)/8, $1.0e13
DATA tens<>+112(SB)/8, $1.0e14
DATA tens<>+120(SB)/8, $1.0e15
GLOBL tens<>(SB), RODATA|NOPTR, $128

// Both functions keep out in DI, data in SI, spans in R8, the row in R9,
// count in R10, the end of rest in R11 and ramp in R13.

#define SPLAT(value, x) \
	MOVL         value, AX \
	VMOVD        AX, x     \
	VPBROADCASTD x, x

#define START \
	XORL R9, R9             \
	LEAQ ramp<>(SB), R13    \
	SPLAT($0x30303030, X8)  \
	SPLAT($0x76767676, X9)  \
	SPLAT($0x010a010a, X10) \
	SPLAT($0x00010064, X11) \
	SPLAT($0x00012710, X12)

// LOAD reads the row's value. R12 is 1 if it has a minus. After that, AX is its offset and CX
// its length, X0 has its bytes and X1 their values as digits, and BX a bit for each other byte.
#define LOAD \
	MOVL      (R8)(R9*8), AX    \
	MOVL      4(R8)(R9*8), CX   \
	XORL      R12, R12          \
	CMPB      (SI)(AX*1), $0x2d \
	SETEQ     R12               \
	ADDL      R12, AX           \
	SUBL      AX, CX            \
	LEAL      -1(CX), BX        \
	CMPL      BX, $15           \
	JHI       decline           \
	VMOVDQU   (SI)(AX*1), X0    \
	VPSUBB    X8, X0, X1        \
	VPADDUSB  X9, X1, X2        \
	VPMOVMSKB X2, BX            \
	BZHIL     CX, BX, BX

// CHECK_WHOLE declines a value whose whole part, of n digits, starts with a needless zero.
#define CHECK_WHOLE(n) \
	MOVBLZX (SI)(AX*1), AX \
	CMPL    n, $1          \
	CMOVLEQ n, AX          \
	CMPL    AX, $0x30      \
	JEQ     decline

// COMBINE shuffles the digits of X1 by X3, and leaves their value in AX.
#define COMBINE \
	VPSHUFB    X3, X1, X1         \
	VPMADDUBSW X10, X1, X1        \
	VPMADDWD   X11, X1, X1        \
	VPACKUSDW  X1, X1, X1         \
	VPMADDWD   X12, X1, X1        \
	VMOVQ      X1, BX             \
	MOVL       BX, AX             \
	SHRQ       $32, BX            \
	IMUL3Q     $100000000, AX, AX \
	ADDQ       BX, AX

// func intsAVX2(out *int64, data *byte, spans *Span, count int, rest *int32) int
TEXT ·intsAVX2(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ data+8(FP), SI
	MOVQ spans+16(FP), R8
	MOVQ count+24(FP), R10
	MOVQ rest+32(FP), R11
	START

value:
	LOAD
	JNZ     decline
	CHECK_WHOLE(CX)
	VMOVDQU (R13)(CX*1), X3
	COMBINE
	NEGQ    R12
	XORQ    R12, AX
	SUBQ    R12, AX
	MOVQ    AX, (DI)(R9*8)

next:
	INCQ R9
	CMPQ R9, R10
	JLT  value
	SUBQ rest+32(FP), R11
	SHRQ $2, R11
	MOVQ R11, ret+40(FP)
	RET

decline:
	MOVL R9, (R11)
	ADDQ $4, R11
	JMP  next

// func floatsAVX2(out *float64, data *byte, spans *Span, count int, rest *int32, mark byte) int
TEXT ·floatsAVX2(SB), NOSPLIT, $0-56
	MOVQ         out+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         spans+16(FP), R8
	MOVQ         count+24(FP), R10
	MOVQ         rest+32(FP), R11
	MOVBLZX      mark+40(FP), AX
	VMOVD        AX, X13
	VPBROADCASTB X13, X13
	LEAQ         tens<>(SB), R14
	START

value:
	LOAD

	// Besides digits there may be one mark, which must not come first.
	VPCMPEQB  X13, X0, X0
	VPMOVMSKB X0, DX
	ANDL      $-2, DX
	BLSIL     DX, DX
	ANDNL     BX, DX, DX
	JNZ       decline

	// DX counts the digits before the mark, and BX the bytes up to and with it.
	TZCNTL  BX, DX
	LEAL    1(DX), R15
	CMOVLCS CX, DX
	CMOVLCC R15, BX
	CMOVLCS CX, R15
	CHECK_WHOLE(DX)

	// Those bytes shift by one more, which drops the mark.
	VMOVDQU      (R13)(CX*1), X3
	VMOVD        BX, X4
	VPBROADCASTB X4, X4
	VPCMPGTB     X3, X4, X4
	VPADDB       X4, X3, X3
	COMBINE
	SUBL         R15, CX
	VCVTSI2SDQ   AX, X8, X0
	VDIVSD       (R14)(CX*8), X0, X0
	VMOVQ        X0, AX
	SHLQ         $63, R12
	ORQ          R12, AX
	MOVQ         AX, (DI)(R9*8)

next:
	INCQ R9
	CMPQ R9, R10
	JLT  value
	SUBQ rest+32(FP), R11
	SHRQ $2, R11
	MOVQ R11, ret+48(FP)
	RET

decline:
	MOVL R9, (R11)
	ADDQ $4, R11
	JMP  next
