// Package released keeps the Go examples of the release c5c89bb, which must go on compiling. Only their names and the
// way to their files differ from the originals. If one breaks, mend the API, not the example.
package released
