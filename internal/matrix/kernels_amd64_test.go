package matrix

import "testing"

func TestProductsAgreeWithGonumWithoutAVX2(t *testing.T) {
	shared.Long(t)
	defer func(was bool) { vectors = was }(vectors)
	vectors = false
	checkProducts(t)
}
