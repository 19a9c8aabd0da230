package fewest

import "math"

// ladder chooses the targets of a method's passes. A pass proves nothing until it ends, so the targets rise, in steps that
// make each pass a few times as long as the last. There is then a true bound whenever the search is stopped.
type ladder struct {
	bound int // that the passes have proved
	// stuck is set once a pass has ended below its target, with no hyperplane to show for it.
	stuck bool
	aim   int // of the pass that is under way
	// The last two passes, and the work of each.
	targets, works [2]float64
}

// climb takes a pass that has ended.
func (l *ladder) climb(target, work, goal int) {
	l.bound, l.stuck = max(l.bound, target), target < min(l.aim, goal)
	l.targets, l.works = [2]float64{l.targets[1], float64(target)}, [2]float64{l.works[1], float64(work + 1)}
}

// next returns the next target, which is at most goal and mostStep above the bound. It aims to fit the work that is left.
func (l *ladder) next(goal, mostStep int, left float64) int {
	const growth, finalGrowth = 6, 25
	gap, rise := float64(goal-l.bound), l.targets[1]-l.targets[0]
	step := gap / 3
	if l.works[0] > 0 && rise > 0 {
		rate := math.Log(max(1.5, l.works[1]/l.works[0])) / rise
		fits := math.Log(max(1, 0.6*left/l.works[1])) / rate
		if step = min(math.Log(growth)/rate, 2*rise+1, fits); gap <= min(math.Log(finalGrowth)/rate, 2*rise+1, fits) {
			step = gap
		}
	}
	l.aim = min(goal, l.bound+max(1, min(mostStep, int(step+0.5))))
	return l.aim
}
