package engine

import (
	"math/bits"
	"reflect"
	"testing"
)

// A field added to one of these belongs in its rest, unless every call reads it.
func TestHotStructuresFillWholeCacheLines(t *testing.T) {
	if bits.UintSize != 64 {
		t.Skip("the layout is tuned for 64-bit processors")
	}
	for _, hot := range []reflect.Type{reflect.TypeFor[service](), reflect.TypeFor[operation](), reflect.TypeFor[route](), reflect.TypeFor[instance](), reflect.TypeFor[call](), reflect.TypeFor[callRest]()} {
		if hot.Size()%64 != 0 {
			t.Errorf("%s takes %d bytes", hot, hot.Size())
		}
	}
}
