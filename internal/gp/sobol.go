package gp

import "math/bits"

const sobolDimensions = 21

// sobolSeed gives, for a dimension after the first, a primitive polynomial's coefficients as bits and then
// its first direction numbers. They are those of Joe and Kuo (2008), chosen for even two-dimensional projections.
func sobolSeed(dimension int) [8]uint8 {
	return [sobolDimensions - 1][8]uint8{
		{3, 1},
		{7, 1, 3},
		{11, 1, 3, 1},
		{13, 1, 1, 1},
		{19, 1, 1, 3, 3},
		{25, 1, 3, 5, 13},
		{37, 1, 1, 5, 5, 17},
		{41, 1, 1, 5, 5, 5},
		{47, 1, 1, 7, 11, 19},
		{55, 1, 1, 5, 1, 1},
		{59, 1, 1, 1, 3, 11},
		{61, 1, 3, 5, 5, 31},
		{67, 1, 3, 3, 9, 7, 49},
		{91, 1, 1, 1, 15, 21, 21},
		{97, 1, 3, 1, 13, 27, 49},
		{103, 1, 1, 1, 15, 7, 5},
		{109, 1, 3, 1, 15, 13, 25},
		{115, 1, 1, 5, 5, 19, 61},
		{131, 1, 3, 7, 11, 23, 15, 103},
		{137, 1, 3, 7, 13, 13, 15, 69},
	}[dimension-1]
}

// sobol gives one coordinate of a point of the Sobol sequence, in Gray code order, as a fraction of 2³².
func sobol(index uint32, dimension int) (x uint32) {
	gray := index ^ index>>1
	if dimension == 0 {
		return bits.Reverse32(gray)
	}
	seed := sobolSeed(dimension)
	polynomial, degree := seed[0], bits.Len8(seed[0])-1
	var directions [32]uint32
	for k := range bits.Len32(gray) {
		if k < degree {
			directions[k] = uint32(seed[k+1]) << (31 - k)
		} else {
			directions[k] = directions[k-degree] >> degree
			for back := 1; back <= degree; back++ {
				directions[k] ^= directions[k-back] * uint32(polynomial>>(degree-back)&1)
			}
		}
		x ^= directions[k] * (gray >> k & 1)
	}
	return x
}
