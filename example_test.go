package drover_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/drover-sh/drover"
)

// The daemon's default agent here is the scripted one, whose prompts spell out
// what it does. Start your own daemon with `drover daemon start`.
func Example() {
	ctx := context.Background()
	client, err := drover.NewClient(drover.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	message, err := client.Send(ctx, drover.Request{
		Dir:    os.TempDir(),
		Prompt: "!fail 529 Overloaded\n!say The test passes now.",
	})
	if err == nil {
		fmt.Println("admission:", message.Disposition)
		message, err = client.Wait(ctx, message.ID)
	}
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%s after %d continue: %s\n", message.Outcome, message.Continues, message.Text)
	// Output:
	// admission: run
	// completed after 1 continue: The test passes now.
}

func ExampleClient_Events() {
	ctx := context.Background()
	client, err := drover.NewClient(drover.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	message, err := client.Send(ctx, drover.Request{Dir: os.TempDir(), Prompt: "!tool execute go test ./...\n!say Done."})
	if err != nil {
		fmt.Println(err)
		return
	}
	for event, err := range client.Events(ctx, drover.EventQuery{Message: message.ID, Follow: true}) {
		switch {
		case err != nil:
			fmt.Println(err)
		case event.Type == drover.EventToolCall:
			fmt.Println("runs:", event.Tool.Summary)
		case event.Type == drover.EventOutcome && event.Attempt == "":
			fmt.Println(event.Outcome)
			return
		}
	}
	// Output:
	// runs: go test ./...
	// completed
}
