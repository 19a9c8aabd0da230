//go:build !amd64 || purego

package scan

func vectorBackends() []*backend { return nil }
