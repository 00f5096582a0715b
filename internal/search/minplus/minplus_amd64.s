#include "go_asm.h"
#include "textflag.h"

DATA infinity<>+0(SB)/8, $0x7ff0000000000000
GLOBL infinity<>(SB), RODATA|NOPTR, $8

// ARCS prices a sender's arcs to one block, into Y0 and Y1. It takes the tile in AX, the byte of
// arcs in BX, the table of absent lanes in R15, the volume in Y4, the shares in Y12 and Y13, and the
// price of delay in Y14. It overwrites BX, CX, Y2 and Y3.
#define ARCS \
	MOVL   BX, CX              \
	ANDL   $0x0f, BX           \
	ANDL   $0xf0, CX           \
	SHLL   $5, BX              \
	VMULPD (AX), Y4, Y0        \
	VMULPD 32(AX), Y4, Y1      \
	VMULPD 64(AX), Y14, Y2     \
	VMULPD 96(AX), Y14, Y3     \
	VMULPD Y12, Y0, Y0         \
	VMULPD Y13, Y1, Y1         \
	VADDPD Y2, Y0, Y0          \
	VADDPD Y3, Y1, Y1          \
	VORPD  (R15)(BX*1), Y0, Y0 \
	VORPD  (R15)(CX*2), Y1, Y1

// func spreadAVX2(s *Sweep, least *float64, from *Origin, absent *[16][4]uint64)
TEXT ·spreadAVX2(SB), NOSPLIT, $0-32
	MOVQ         s+0(FP), DI
	MOVQ         absent+24(FP), R15
	MOVQ         Sweep_Tiles(DI), R8         // the block's tiles
	MOVQ         Sweep_Arcs(DI), R9
	ADDQ         Sweep_First(DI), R9         // the block's byte in the first row
	MOVQ         Sweep_RowWords(DI), R10
	MOVQ         Sweep_Senders+8(DI), R11
	IMULQ        $Sender__size, R11
	ADDQ         Sweep_Senders(DI), R11      // the end of the senders
	VBROADCASTSD Sweep_PerDelay(DI), Y14
	XORQ         R12, R12                    // the block's first receiver

block:
	MOVQ         Sweep_Shares(DI), AX
	VMOVUPD      (AX)(R12*8), Y12
	VMOVUPD      32(AX)(R12*8), Y13
	VBROADCASTSD infinity<>(SB), Y8          // Y8 and Y9 hold the least costs,
	VMOVAPD      Y8, Y9
	VXORPD       Y10, Y10, Y10               // Y10 and Y11 their origins
	VXORPD       Y11, Y11, Y11
	MOVQ         Sweep_Senders(DI), SI

sender:
	MOVL         (Sender_Origin+Origin_Target)(SI), AX
	MOVL         (Sender_Origin+Origin_Index)(SI), BX
	SHLQ         $7, AX
	ADDQ         R8, AX
	IMULQ        R10, BX
	MOVBLZX      (R9)(BX*8), BX
	VBROADCASTSD Sender_Volume(SI), Y4
	VBROADCASTSD Sender_Base(SI), Y5
	VBROADCASTSD Sender_Origin(SI), Y6
	ARCS
	VADDPD       Y5, Y0, Y0
	VADDPD       Y5, Y1, Y1
	VCMPPD       $0x11, Y8, Y0, Y2           // less
	VCMPPD       $0x11, Y9, Y1, Y3
	VMINPD       Y8, Y0, Y8                  // a NaN in Y0 leaves Y8
	VMINPD       Y9, Y1, Y9
	VBLENDVPD    Y2, Y6, Y10, Y10
	VBLENDVPD    Y3, Y6, Y11, Y11
	ADDQ         $Sender__size, SI
	CMPQ         SI, R11
	JB           sender

	MOVQ      Sweep_Beyond(DI), AX
	MOVQ      least+8(FP), BX
	MOVQ      from+16(FP), CX
	VADDPD    (AX)(R12*8), Y8, Y8
	VADDPD    32(AX)(R12*8), Y9, Y9
	VMOVUPD   (BX)(R12*8), Y0
	VMOVUPD   32(BX)(R12*8), Y1
	VCMPPD    $0x11, Y0, Y8, Y2
	VCMPPD    $0x11, Y1, Y9, Y3
	VMINPD    Y0, Y8, Y0
	VMINPD    Y1, Y9, Y1
	VMOVUPD   Y0, (BX)(R12*8)
	VMOVUPD   Y1, 32(BX)(R12*8)
	VMOVUPD   (CX)(R12*8), Y0
	VMOVUPD   32(CX)(R12*8), Y1
	VBLENDVPD Y2, Y10, Y0, Y0
	VBLENDVPD Y3, Y11, Y1, Y1
	VMOVUPD   Y0, (CX)(R12*8)
	VMOVUPD   Y1, 32(CX)(R12*8)

	MOVQ Sweep_Targets(DI), AX
	SHLQ $7, AX
	ADDQ AX, R8
	INCQ R9
	ADDQ $8, R12
	CMPQ R12, Sweep_Beyond+8(DI)
	JB   block
	VZEROUPPER
	RET

// func gatherAVX2(s *Sweep, limit float64, absent *[16][4]uint64)
TEXT ·gatherAVX2(SB), NOSPLIT, $0-24
	MOVQ         s+0(FP), DI
	MOVQ         absent+16(FP), R15
	MOVQ         Sweep_Senders(DI), SI
	MOVQ         Sweep_Senders+8(DI), R11    // the senders left
	MOVQ         Sweep_Targets(DI), R8
	SHLQ         $7, R8                      // from one block's tiles to the next
	MOVQ         Sweep_Shares(DI), R10
	MOVQ         Sweep_Beyond(DI), R13
	VBROADCASTSD Sweep_PerDelay(DI), Y14
	VBROADCASTSD limit+8(FP), Y10
	VBROADCASTSD infinity<>(SB), Y11

sender:
	MOVL         (Sender_Origin+Origin_Target)(SI), AX
	SHLQ         $7, AX
	ADDQ         Sweep_Tiles(DI), AX
	MOVL         (Sender_Origin+Origin_Index)(SI), R9
	IMULQ        Sweep_RowWords(DI), R9
	SHLQ         $3, R9
	ADDQ         Sweep_Arcs(DI), R9
	ADDQ         Sweep_First(DI), R9         // the block's byte of arcs
	VBROADCASTSD Sender_Volume(SI), Y4
	VBROADCASTSD Sender_Base(SI), Y5
	VBROADCASTSD Sender_Least(SI), Y8
	VMOVAPD      Y8, Y9
	XORQ         R12, R12                    // the block's first receiver

block:
	MOVBLZX   (R9), BX
	VMOVUPD   (R10)(R12*8), Y12
	VMOVUPD   32(R10)(R12*8), Y13
	ARCS
	VADDPD    (R13)(R12*8), Y0, Y0
	VADDPD    32(R13)(R12*8), Y1, Y1
	VADDPD    Y5, Y0, Y2
	VADDPD    Y5, Y1, Y3
	VCMPPD    $0x12, Y10, Y2, Y2             // less or equal
	VCMPPD    $0x12, Y10, Y3, Y3
	VBLENDVPD Y2, Y0, Y11, Y0
	VBLENDVPD Y3, Y1, Y11, Y1
	VMINPD    Y8, Y0, Y8
	VMINPD    Y9, Y1, Y9
	VMOVMSKPD Y2, BX
	VMOVMSKPD Y3, CX
	SHLL      $4, CX
	ORL       CX, BX
	MOVB      BX, (R9)
	ADDQ      R8, AX
	INCQ      R9
	ADDQ      $8, R12
	CMPQ      R12, Sweep_Beyond+8(DI)
	JB        block

	VMINPD       Y9, Y8, Y8
	VEXTRACTF128 $1, Y8, X9
	VMINPD       X9, X8, X8
	VPERMILPD    $1, X8, X9
	VMINSD       X9, X8, X8
	VMOVSD       X8, Sender_Least(SI)
	ADDQ         $Sender__size, SI
	DECQ         R11
	JNZ          sender
	VZEROUPPER
	RET
