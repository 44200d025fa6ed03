// Package slow marks the tests that "go test -short" leaves out.
package slow

import "testing"

// Skip skips a test under -short. It is for one that takes a second or more, and cannot tell as much in less.
func Skip(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it is too slow for -short")
	}
}
