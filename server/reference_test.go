package server_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// reference is the textbook's loop, written as plainly as it can be. It shares no
// code with the product, and produces the stream that the server should.
//
// A row z and a weight vector both end with the bias's entry.
type reference struct {
	x       [][]float64
	class   []int
	classes int
	s       *pb.Settings
	pocket  bool
	weights []float64 // of the rows, or nil; their sums must be exact

	centre, spread []float64
	means          []float64   // of the features, if they are centred before they are lifted
	factors        [][]int     // of each monomial, and then none for the bias
	centred        [][]float64 // the rows that are standardized
	own, w, sum    [][]float64 // in the units of training and of the user; and own summed over the visits
	epoch, updates int64
	visits         int64
	events         []*pb.Event
	ends           []string // the weights after each epoch
	cycle          *pb.Cycle

	best           *pb.Improvement
	bestW          [][]float64
	run, pocketRun int64
	counted        bool
}

// overflow unwinds the reference when a number is not finite.
type overflow struct{ row int }

func (r *reference) stream() (events []*pb.Event, failure string) {
	defer func() {
		if p := recover(); p != nil {
			if events, failure = r.events, "not finite"; p.(overflow).row >= 0 {
				failure = fmt.Sprintf("row %d: ", p.(overflow).row)
			}
		}
	}()
	r.lift()
	r.measureColumns()
	r.start()
	r.consider()
	r.finish(r.loop())
	return r.events, ""
}

func (r *reference) lift() {
	features := len(r.x[0])
	var list func(factors []int, from int, degree int32)
	list = func(factors []int, from int, degree int32) {
		for j := from; j < features && degree > 0; j++ {
			list(append(slices.Clip(factors), j), j, degree-1)
		}
		if degree == 0 {
			r.factors = append(r.factors, factors)
		}
	}
	for degree := range max(1, r.s.GetDegree()) {
		list(nil, 0, degree+1)
	}
	monomials := func(centre []float64) (rows [][]float64) {
		for i, x := range r.x {
			var row []float64
			for _, factors := range r.factors {
				product := 1.0
				for _, j := range factors {
					product *= x[j] - centre[j]
				}
				row = append(row, finite(i, product))
			}
			rows = append(rows, row)
		}
		return rows
	}
	means := make([]float64, features)
	for j := 0; j < features && r.s.GetDegree() > 1 && r.s.GetStandardize() && !r.s.GetNoBias(); j++ {
		if mean, deviation := moments(r.x, j); deviation > 0 && mean != 0 {
			means[j], r.means = mean, means
		}
	}
	r.x, r.centred, r.factors = monomials(make([]float64, features)), monomials(means), append(r.factors, nil)
}

func moments(rows [][]float64, j int) (mean, deviation float64) {
	average := func(f func(v float64) float64) (sum float64) {
		for _, x := range rows {
			sum += f(x[j])
		}
		return sum / float64(len(rows))
	}
	mean = average(func(v float64) float64 { return v })
	mean += average(func(v float64) float64 { return v - mean })
	deviation = math.Sqrt(average(func(v float64) float64 { return float64((v - mean) * (v - mean)) }))
	if deviation <= 0x1p-51*math.Abs(mean) {
		return mean, 0
	}
	return mean, deviation
}

func (r *reference) measureColumns() {
	for j := range r.x[0] {
		mean, deviation := moments(r.centred, j)
		spread := cmp.Or(deviation, math.Abs(mean), 1)
		if r.means != nil {
			spread = max(spread, math.Abs(mean)/1024)
		}
		if r.s.GetNoBias() {
			mean = 0
		}
		r.centre, r.spread = append(r.centre, mean), append(r.spread, spread)
	}
}

func (r *reference) z(i int) []float64 {
	z := append(slices.Clone(r.centred[i]), 1)
	for j := 0; j < len(r.x[i]) && r.s.GetStandardize(); j++ {
		z[j] = (z[j] - r.centre[j]) / r.spread[j]
	}
	if r.s.GetNoBias() {
		z[len(z)-1] = 0
	}
	return z
}

func (r *reference) fold(own []float64) []float64 {
	w, shift := slices.Clone(own), 0.0
	for j := 0; j < len(r.spread) && r.s.GetStandardize(); j++ {
		w[j] /= r.spread[j]
		shift += float64(w[j] * r.centre[j])
	}
	w[len(w)-1] -= shift
	// Horner's scheme multiplies out each (x - mean), from the highest power of x down.
	for j, mean := range r.means {
		for lowest := 1; lowest <= int(r.s.GetDegree()); lowest++ {
			for power := int(r.s.GetDegree()); power >= lowest; power-- {
				for m, factors := range r.factors {
					if first := slices.Index(factors, j); first >= 0 && first+power == firstAbove(factors, j) {
						rest := slices.Delete(slices.Clone(factors), first, first+1)
						w[slices.IndexFunc(r.factors, func(f []int) bool { return slices.Equal(f, rest) })] += float64(-mean * w[m])
					}
				}
			}
		}
	}
	return w
}

func firstAbove(sorted []int, n int) int {
	i, _ := slices.BinarySearch(sorted, n+1)
	return i
}

func (r *reference) start() {
	d, rng := len(r.x[0]), rand.New(rand.NewPCG(r.s.GetSeed(), 1))
	for k := 0; k < 1 || r.classes > 2 && k < r.classes; k++ {
		own := make([]float64, d+1)
		for j := range own {
			if r.s.GetInit() == pb.Init_INIT_RANDOM && (j < d || !r.s.GetNoBias()) {
				own[j] = (rng.Float64() - 0.5) * 0.02
			}
		}
		w := r.fold(own)
		if r.s.GetInit() == pb.Init_INIT_GIVEN {
			w = append(slices.Clone(r.s.GetWeights()), r.s.GetBias())
			own = slices.Clone(w)
			for j := 0; j < d && r.s.GetStandardize(); j++ {
				own[j], own[d] = w[j]*r.spread[j], own[d]+float64(w[j]*r.centre[j])
			}
		}
		r.own, r.w, r.sum = append(r.own, own), append(r.w, w), append(r.sum, make([]float64, d+1))
	}
}

func (r *reference) loop() pb.Stop {
	n, rng := len(r.x), rand.New(rand.NewPCG(r.s.GetSeed(), 2))
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	all, batch := slices.Clone(order), r.s.GetRule() == pb.Rule_RULE_BATCH
	for r.epoch < r.s.GetMaxEpochs() {
		r.epoch++
		if r.s.GetOrder() == pb.Order_ORDER_SHUFFLE || r.s.GetOrder() == pb.Order_ORDER_SHUFFLE_ONCE && r.epoch == 1 {
			rng.Shuffle(n, func(i, j int) { order[i], order[j] = order[j], order[i] })
		}
		mistakes, gradient := int64(0), make([]float64, len(r.w[0]))
		for visit, i := range order {
			if r.s.GetOrder() == pb.Order_ORDER_RANDOM {
				i = rng.IntN(n)
			}
			r.visit(i)
			if !r.calls(i) {
				r.run++
			} else if mistakes++; batch {
				gradient = plus(gradient, r.y(i)*r.weight(i), r.z(i))
			} else {
				r.learn(i)
			}
			if batch && visit == n-1 && mistakes > 0 {
				r.add(0, r.rate(), gradient, -1)
				r.updated(-1, 0)
			}
			r.visits++
			for k := range r.sum {
				r.sum[k] = plus(r.sum[k], 1, r.own[k])
			}
			if r.s.MaxUpdates != nil && r.updates == r.s.GetMaxUpdates() {
				return pb.Stop_STOP_MAX_UPDATES
			}
		}
		r.ratchet()
		r.lookForCycle(mistakes)
		epoch := &pb.Epoch{Epoch: r.epoch, Mistakes: &mistakes, Updates: new(r.updates)}
		if batch {
			if epoch.Errors, epoch.Loss = r.curve(); epoch.Errors != nil {
				epoch.WeightedErrors = r.cost()
			}
		}
		r.events = append(r.events, &pb.Event{Kind: &pb.Event_Epoch{Epoch: epoch}})
		if mistakes == 0 && !slices.ContainsFunc(all, r.calls) {
			return pb.Stop_STOP_CONVERGED
		}
	}
	return pb.Stop_STOP_MAX_EPOCHS
}

func finite(row int, v float64) float64 {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		panic(overflow{row})
	}
	return v
}

func plus(w []float64, u float64, z []float64) []float64 {
	sum := make([]float64, len(w))
	for j := range w {
		sum[j] = w[j] + float64(u*z[j])
	}
	return sum
}

func plainScore(w []float64, b float64, x []float64) float64 {
	s := 0.0
	for j := range x {
		s += float64(w[j] * x[j])
	}
	return s + b
}

func (r *reference) y(i int) float64 { return float64(2*r.class[i] - 1) }

// judge returns y*s, the predicted class and the best wrong one.
func (r *reference) judge(i int) (ys float64, predicted, rival int) {
	var s []float64
	for _, w := range r.w {
		s = append(s, finite(i, plainScore(w, w[len(w)-1], r.x[i])))
	}
	if len(s) == 1 {
		return r.y(i) * s[0], map[bool]int{true: 1}[s[0] >= 0], 0
	}
	own := s[r.class[i]]
	predicted = slices.Index(s, slices.Max(s))
	s[r.class[i]] = math.Inf(-1)
	return own - slices.Max(s), predicted, slices.Index(s, slices.Max(s))
}

func (r *reference) visit(i int) {
	_, predicted, rival := r.judge(i)
	score := func(k int) *float64 { return new(plainScore(r.w[k], r.w[k][len(r.w[k])-1], r.x[i])) }
	v := &pb.Visit{Visit: r.visits + 1, Epoch: r.epoch, Row: new(int64(i)), Score: score(0), Mistake: new(r.calls(i))}
	v.Label, v.Prediction = fmt.Sprint(r.class[i]), fmt.Sprint(predicted)
	if r.classes > 2 {
		v.Score, v.Rival, v.RivalScore = score(r.class[i]), fmt.Sprint(rival), score(rival)
	}
	r.events = append(r.events, &pb.Event{Kind: &pb.Event_Visit{Visit: v}})
}

func (r *reference) lookForCycle(mistakes int64) {
	repeats := r.s.GetOrder() == pb.Order_ORDER_CYCLIC || r.s.GetOrder() == pb.Order_ORDER_SHUFFLE_ONCE
	end := fmt.Sprint(r.own, r.w)
	if k := slices.Index(r.ends, end); k >= 0 && r.cycle == nil && mistakes > 0 && repeats && r.s.GetSchedule() != pb.Schedule_SCHEDULE_INVERSE {
		r.cycle = &pb.Cycle{FromEpoch: int64(k + 1), ToEpoch: r.epoch}
	}
	r.ends = append(r.ends, end)
}

func (r *reference) calls(i int) bool {
	ys, predicted, _ := r.judge(i)
	if r.s.GetRule() == pb.Rule_RULE_ERROR_CORRECTION {
		return predicted != r.class[i]
	}
	return ys <= r.s.GetMinScore()
}

func (r *reference) rate() float64 {
	if r.s.GetSchedule() == pb.Schedule_SCHEDULE_INVERSE {
		return r.s.GetRate() / float64(r.updates+1)
	}
	return r.s.GetRate()
}

func (r *reference) learn(i int) {
	_, predicted, rival := r.judge(i)
	rate := r.rate() * r.weight(i)
	z, u := r.z(i), rate*r.y(i)
	before := slices.Clone(r.w)
	switch {
	case r.classes > 2:
		r.add(r.class[i], rate, z, i)
		r.add(rival, -rate, z, i)
	case r.s.GetRule() == pb.Rule_RULE_ERROR_CORRECTION:
		r.add(0, rate*(r.y(i)-float64(2*predicted-1)), z, i)
	case r.s.GetRule() == pb.Rule_RULE_ABSOLUTE:
		k := 1.0
		for ; slices.Max(z) != 0 || slices.Min(z) != 0; k++ {
			if w := r.fold(plus(r.own[0], k*u, z)); r.y(i)*plainScore(w, w[len(w)-1], r.x[i]) > r.s.GetMinScore() {
				break
			}
		}
		r.add(0, k*u, z, i)
	default:
		r.add(0, u, z, i)
	}
	r.w, before = before, r.w
	last := len(r.events) - 1
	r.ratchet()
	slices.Reverse(r.events[last:]) // An improvement comes before the visit that ends its run.
	r.w = before
	r.updated(i, rival)
}

func (r *reference) add(k int, u float64, z []float64, row int) {
	r.own[k] = plus(r.own[k], u, z)
	r.w[k] = r.fold(r.own[k])
	for _, v := range r.w[k] {
		finite(row, v)
	}
}

// wire gives the weights of some classes as events carry them.
func (r *reference) wire(classes ...int) (weights []float64, bias *float64, byClass []*pb.ClassWeights) {
	d := len(r.x[0])
	if r.classes == 2 {
		return r.w[0][:d], &r.w[0][d], nil
	}
	for k := 0; classes == nil && k < r.classes || k < len(classes); k++ {
		class := k
		if classes != nil {
			class = classes[k]
		}
		byClass = append(byClass, &pb.ClassWeights{Label: fmt.Sprint(class), Weights: r.w[class][:d], Bias: &r.w[class][d]})
	}
	return nil, nil, byClass
}

func (r *reference) updated(row, rival int) {
	r.updates, r.run, r.counted = r.updates+1, 0, false
	u := &pb.Update{Update: r.updates, Epoch: r.epoch}
	if u.Weights, u.Bias, u.ClassWeights = r.wire(r.class[max(row, 0)], rival); row >= 0 {
		u.Row = new(int64(row))
	} else {
		_, u.Loss = r.curve()
	}
	r.events = append(r.events, &pb.Event{Kind: &pb.Event_Update{Update: u}})
	if !r.s.GetRatchet() {
		r.consider()
	}
}

func (r *reference) measure() (errors *int64, loss *float64) {
	errors, loss = new(int64), new(float64)
	for i, class := range r.class {
		ys, predicted, _ := r.judge(i)
		if predicted != class {
			*errors++
		}
		if ys <= 0 {
			*loss -= float64(ys * r.weight(i))
		}
	}
	if math.IsInf(*loss, 0) {
		loss = nil
	}
	return errors, loss
}

func (r *reference) weight(i int) float64 {
	if r.weights == nil {
		return 1
	}
	return r.weights[i]
}

// cost returns the weighted errors, if there are weights.
func (r *reference) cost() *float64 {
	if r.weights == nil {
		return nil
	}
	cost := 0.0
	for i, class := range r.class {
		if _, predicted, _ := r.judge(i); predicted != class {
			cost += r.weights[i]
		}
	}
	return &cost
}

// curve is measure, with nothing in place of an overflow.
func (r *reference) curve() (errors *int64, loss *float64) {
	defer func() { _ = recover() }()
	return r.measure()
}

func (r *reference) consider() {
	if r.counted = true; !r.pocket {
		return
	}
	errors, _ := r.measure()
	if cost := r.cost(); r.best == nil || cost == nil && *errors < r.best.GetErrors() || cost != nil && *cost < r.best.GetWeightedErrors() {
		r.best, r.bestW = &pb.Improvement{Update: new(r.updates), Epoch: new(r.epoch), Errors: errors, WeightedErrors: cost}, slices.Clone(r.w)
		r.best.Weights, r.best.Bias, r.best.ClassWeights = r.wire()
		r.events = append(r.events, &pb.Event{Kind: &pb.Event_Pocket{Pocket: r.best}})
	}
}

func (r *reference) ratchet() {
	if !r.s.GetRatchet() {
		return
	}
	if r.run > r.pocketRun && !r.counted {
		r.consider()
	}
	if r.best.GetUpdate() == r.updates {
		r.pocketRun = r.run
	}
}

func (r *reference) finish(stop pb.Stop) {
	result := &pb.Result{Stop: stop, Epochs: &r.epoch, Updates: &r.updates, Cycle: r.cycle}
	if r.pocket {
		if result.PocketUpdate = &r.updates; stop != pb.Stop_STOP_CONVERGED {
			r.w, result.PocketUpdate = r.bestW, r.best.Update
		}
	}
	result.Errors, result.Loss = r.measure()
	result.WeightedErrors = r.cost()
	result.Weights, result.Bias, result.ClassWeights = r.wire()
	r.events = append(r.events, &pb.Event{Kind: &pb.Event_Result{Result: result}})
}
