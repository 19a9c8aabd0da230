package capacity

import "math"

// headsAtMost returns the chance of at most k heads in m tosses of a fair coin,
// and its natural logarithm, which stays finite where the chance underflows.
func headsAtMost(m, k int64) (chance, log float64) {
	switch {
	case k >= m:
		return 1, 0
	case 2*k+1 == m:
		return 0.5, -math.Ln2
	case 2*k >= m:
		rest, _ := headsAtMost(m, m-k-1)
		return 1 - rest, logOneMinus(rest)
	}
	// The terms shrink from k downwards, so each is taken relative to the k-th.
	sum, term := 1.0, 1.0
	for i := k; i > 0 && term > 1e-22*sum; i-- {
		term *= float64(i) / float64(m-i+1)
		sum += term
	}
	log = logHeads(float64(m), float64(k)) + math.Log(sum)
	return math.Exp(log), log
}

// logHeads returns the logarithm of the chance of exactly k heads in m tosses,
// for k < m/2. A difference of log-factorials would lose most of its digits at
// large m, so Stirling's formula is applied to each and the large parts are
// cancelled by hand.
func logHeads(m, k float64) float64 {
	if k == 0 {
		return -m * math.Ln2
	}
	return stirlingError(m) - stirlingError(k) - stirlingError(m-k) +
		0.5*math.Log(m/(2*math.Pi*k*(m-k))) - divergence(m, k)
}

// divergence returns k*log(2k/m) + (m-k)*log(2(m-k)/m).
func divergence(m, k float64) float64 {
	t := (m - 2*k) / m
	if t > 0.5 {
		return k*math.Log(2*k/m) + (m-k)*math.Log1p(t)
	}
	// The same sum, in a form whose terms do not cancel near k = m/2.
	return m / 2 * (math.Log1p(-t*t) + 2*t*math.Atanh(t))
}

// stirlingError returns log(n!) - log(sqrt(2 pi n) * (n/e)^n).
func stirlingError(n float64) float64 {
	if n < 30 {
		logFactorial, _ := math.Lgamma(n + 1)
		return logFactorial - (n*math.Log(n) - n + 0.5*math.Log(2*math.Pi*n))
	}
	r := 1 / (n * n)
	return (1.0/12 - r*(1.0/360-r*(1.0/1260-r/1680))) / n
}

// logOneMinus returns log(1 - v), and never -0.
func logOneMinus(v float64) float64 { return math.Log1p(0 - v) }
