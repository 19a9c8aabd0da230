//go:build !purego

package table

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 {
		scanShortPairs = scanShortPairsAVX2
	}
}
