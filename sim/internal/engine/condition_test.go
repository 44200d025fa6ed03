package engine

import "testing"

func TestConditionsAddUpAsFaultsComeAndGo(t *testing.T) {
	var sum conditions
	faults := make([]fault, 9)
	for round := range 2 {
		for i := range faults {
			sum.add(&faults[i], condition{hogs: float64(i), speed: 0.5, paused: i == 2})
		}
		if want := (condition{hogs: 36, speed: 1.0 / 512, paused: true}); sum.sums[1] != want {
			t.Fatalf("round %d: %+v, want %+v", round, sum.sums[1], want)
		}
		for _, i := range []int{2, 8, 0} {
			sum.remove(&faults[i])
		}
		if want := (condition{hogs: 26, speed: 1.0 / 64}); sum.sums[1] != want {
			t.Fatalf("round %d: %+v, want %+v", round, sum.sums[1], want)
		}
		for i := range faults {
			sum.remove(&faults[i])
		}
	}
}
