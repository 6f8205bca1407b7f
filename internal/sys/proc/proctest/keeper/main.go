// Keeper is only a keeper and a sandbox's helper, and so starts faster than all of drover.
package main

import (
	"log"

	_ "github.com/drover-sh/drover/internal/sys/proc/keeper" // It does all the work, from init.
)

func main() {
	log.Fatal("only drover's tests start this program")
}
