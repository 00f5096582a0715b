package matrix

import (
	"testing"

	"github.com/weir/weir/internal/shared"
)

func TestProductsAgreeWithGonumWithoutAVX2(t *testing.T) {
	shared.Long(t)
	defer func(was bool) { vectors = was }(vectors)
	vectors = false
	checkProducts(t)
}
