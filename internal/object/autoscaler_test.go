package object_test

import (
	"math/rand/v2"
	"testing"

	"github.com/driftgate/driftgate/internal/object"
)

func TestAnAutoscalerStaysWithinItsBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		least, current := random.Int64N(4), random.Int64N(8)
		scaler := object.Autoscaler{Min: least, Max: least + random.Int64N(4)}
		next := scaler.Next(current)
		if next < scaler.Min || next > scaler.Max || next == current && scaler.Min < scaler.Max {
			t.Fatalf("%+v goes from %d to %d", scaler, current, next)
		}
	}
}
