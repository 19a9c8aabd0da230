//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func vectorBackends() []*backend {
	var list []*backend
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		if cpu.X86.HasAVX512F {
			list = append(list, &backend{"avx512", scanAVX512, learnAVX512, addAVX512, belowAVX512})
		}
		list = append(list, &backend{"avx2", scanAVX2, learnAVX2, addAVX2, belowAVX2})
	}
	return list
}
