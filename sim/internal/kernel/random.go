package kernel

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// Source returns the random stream that belongs to a name under a seed. Streams
// are independent, so adding draws to one leaves all others as they were.
func Source(seed int64, name ...string) rand.PCG {
	text := binary.LittleEndian.AppendUint64(make([]byte, 0, 128), uint64(seed))
	for _, part := range name {
		text = append(append(text, part...), 0)
	}
	sum := sha256.Sum256(text)
	return *rand.NewPCG(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:]))
}

// Random is Source with the usual distributions on top.
func Random(seed int64, name ...string) *rand.Rand {
	source := Source(seed, name...)
	return rand.New(&source)
}
