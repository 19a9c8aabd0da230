//go:build !purego

package scan

import "golang.org/x/sys/cpu"

func vectorBackends() []*backend {
	var list []*backend
	boxes, simplex := boxLoops{narrowAVX2, keepAVX2, totalsAVX2, quantizeAVX2, conflictsAVX2}, simplexLoops{cheapestAVX2, addOuterAVX2}
	sparse := sparseLoops{scanSparseFMA, lookUpAVX2, packRowAVX2, scanPackedFMA, sumRoughRowsAVX2}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 {
		if cpu.X86.HasAVX512F {
			list = append(list, &backend{
				"avx512", scanAVX512, fuseTwoAVX512, fuseColumnsAVX512, fuseManyAVX512, addAVX512, belowAVX512, sumRowsAVX512, sparse,
				elementwise{addMultipleAVX512, standardizeAVX512, foldAVX512, momentsAVX512, distancesAVX512, gaussianAVX512},
				sheetLoops{scoreSheetsAVX512, markSheetsAVX2, behindAVX512}, boxes, simplex,
			})
		}
		list = append(list, &backend{
			"avx2", scanAVX2, fuseTwoAVX2, fuseColumnsAVX2, fuseManyAVX2, addAVX2, belowAVX2, sumRowsAVX2, sparse,
			elementwise{addMultipleAVX2, standardizeAVX2, foldAVX2, momentsAVX2, distancesAVX2, gaussianAVX2},
			sheetLoops{scoreSheetsAVX2, markSheetsAVX2, behindAVX2}, boxes, simplex,
		})
	}
	return list
}
