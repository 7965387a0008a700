package kernel

import "math"

// A row of activations with one scale loses its small values if a few are far larger, as in T5. Such a
// row gets a step that is finer by a power of two, its ratio. The few values that then pass 127 steps
// are its outliers, and each is written in two digits that fit an int8:
//
//	steps = high*ratio + low
//
// The low digit takes the value's place in the row. A tile starts its sums from the products of the
// high digits, times the ratio. So the product is still exact, and an outlier costs one more step of depth.

const (
	// A row may have one outlier for every outlierSpacing values, and mostOutliers in all.
	mostOutliers   = 16
	outlierSpacing = 64
	// With largestRatio, mostOutliers and exactDepth, a sum just fits an int32.
	smallestRatio, largestRatio = 4, 128
)

// outlier is the high digit of an activation, as the tiles read it.
type outlier struct {
	// offset is the distance in bytes from a panel's first weights to those that group meets.
	offset int64
	// group has the digit among three zeros.
	group [2]float32
}

// finestRatio returns the largest ratio that leaves few enough outliers in x, and their number.
// top is the largest magnitude in x. If no ratio does, it returns 1 and 0.
func (r *int8Routines) finestRatio(x []float32, top float32) (ratio, outliers int) {
	allowed := min(mostOutliers, ceilDiv(len(x), outlierSpacing))
	ratio = 1
	for next := smallestRatio; next <= largestRatio; next *= 2 {
		count := int(r.countBeyond(x, top/float32(next)))
		if count > allowed {
			break
		}
		ratio, outliers = next, count
	}
	return ratio, outliers
}

// splitOutliers enters the high digits of the header's outliers, which are the values of x beyond limit.
// It sets rest to x*factor, with their low digits in their places.
func (r *int8Routines) splitOutliers(h *rowHeader, w *outlierScratch, x []float32, limit, factor float32) (rest []float32) {
	rest = Grown(&w.rest, len(x))
	active32.affine(rest, x, factor, 0)
	outliers, highs := h.outliers[:h.count], w.highs[:h.count*groupDepth]
	clear(highs)
	k, ratio := -1, float64(h.ratio)
	for i := range outliers {
		k += 1 + r.firstBeyond(x[k+1:], limit)
		steps := math.RoundToEven(float64(rest[k]))
		high := math.RoundToEven(steps / ratio)
		highs[i*groupDepth+k%groupDepth], rest[k] = float32(high), float32(steps-high*ratio)
		outliers[i].offset = int64(k / groupDepth * panelWidth * groupDepth)
	}
	h.excess = h.ratio * r.quantize(w.groups[:], highs, 1)
	for i := range outliers {
		outliers[i].group = [2]float32(w.groups[i*r.groupWords:])
	}
	return rest
}

// outlierScratch is the memory that one thread needs to split rows.
type outlierScratch struct {
	rest   []float32
	highs  [mostOutliers * groupDepth]float32
	groups [mostOutliers * len(outlier{}.group)]float32
}

func countBeyondGo(x []float32, limit float32) (count int32) {
	for _, v := range x {
		if v > limit || v < -limit {
			count++
		}
	}
	return count
}

func firstBeyondGo(x []float32, limit float32) int {
	for i, v := range x {
		if v > limit || v < -limit {
			return i
		}
	}
	return len(x)
}
