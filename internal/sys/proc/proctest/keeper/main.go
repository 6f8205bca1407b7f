// Keeper is only a keeper and a sandbox's helper, and so starts faster than all of drover.
package main

import (
	"log"

	"github.com/drover-sh/drover/internal/sys/proc"
)

func main() {
	proc.KeeperMain()
	log.Fatal("only drover's tests start this program")
}
