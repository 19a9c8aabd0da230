//go:build !amd64 || purego

package kernel

func vectorBackends() []*backend { return nil }
