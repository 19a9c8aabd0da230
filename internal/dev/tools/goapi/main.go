// Command goapi lists the exported API of the public packages of the module in the working folder, one fact a line.
// With -released FILE it lists nothing, and fails unless every line of FILE still holds.
//
// The list is text, like Go's own api/go1.txt, because the compiler's export data changes with its version.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	released := flag.String("released", "", "check against the list in this `file`")
	flag.Parse()
	facts, err := list(".")
	if err != nil {
		log.Fatal(err)
	}
	if *released == "" {
		fmt.Println(strings.Join(facts, "\n"))
		return
	}
	text, err := os.ReadFile(*released)
	if err != nil {
		log.Fatal(err)
	}
	if lost := missing(strings.Split(strings.TrimSpace(string(text)), "\n"), facts); len(lost) > 0 {
		log.Fatalf("programs may rely on these lines of %s, which no longer hold:\n%s", *released, strings.Join(lost, "\n"))
	}
}

// list returns the sorted facts of the module in folder.
func list(folder string) ([]string, error) {
	mode := packages.NeedName | packages.NeedTypes | packages.NeedModule
	loaded, err := packages.Load(&packages.Config{Dir: folder, Mode: mode}, "./...")
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 {
		return nil, errors.New("the module does not build")
	}
	var facts []string
	for _, p := range loaded {
		if p.Name == "main" || slices.Contains(strings.Split(p.PkgPath, "/"), "internal") {
			continue
		}
		path := strings.TrimPrefix(p.PkgPath, p.Module.Path+"/")
		facts = append(facts, path+": package "+p.Name+" at "+p.PkgPath)
		for _, fact := range describe(p.Types) {
			facts = append(facts, path+": "+fact)
		}
	}
	slices.Sort(facts)
	return facts, nil
}

// missing returns the lines of released that are not among facts.
func missing(released, facts []string) []string {
	var lost []string
	for _, line := range released {
		if line = strings.TrimSpace(line); !slices.Contains(facts, line) {
			lost = append(lost, line)
		}
	}
	return lost
}
