// Package interop tests a real perceptrond from other languages, and behind a proxy. Its tests have the build
// tag interop, and `make interop` sets up what they need.
package interop
