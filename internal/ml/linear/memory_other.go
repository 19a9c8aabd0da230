//go:build !linux

package linear

func adviseHugePages([]byte) {}
