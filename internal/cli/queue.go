package cli

import (
	"fmt"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/bamboo/bamboo/internal/flow"
)

// temporalSetting is a part of the way to Temporal. Its key is the name of its flag, if it has one.
type temporalSetting struct {
	key      string
	variable string
}

var temporalSettings = []temporalSetting{
	{key: "temporal-address", variable: "TEMPORAL_ADDRESS"},
	{key: "temporal-namespace", variable: "TEMPORAL_NAMESPACE"},
	{key: "task-queue", variable: "TEMPORAL_TASK_QUEUE"},

	// Credentials have no flags.
	{key: "temporal-api-key", variable: "TEMPORAL_API_KEY"},
	{key: "temporal-client-cert", variable: "TEMPORAL_TLS_CLIENT_CERT_PATH"},
	{key: "temporal-client-key", variable: "TEMPORAL_TLS_CLIENT_KEY_PATH"},
}

// queueFlags are the flags of the commands that do many tasks at once, and may use Temporal.
type queueFlags struct {
	jobs int
}

// newQueueFlags also defines the flags that [readQueue] reads.
func newQueueFlags(flags *pflag.FlagSet) *queueFlags {
	f := &queueFlags{}
	flags.IntVarP(&f.jobs, "jobs", "j", 4, "do `N` tasks at once")
	flags.String("temporal-address", "localhost:7233", "Temporal's `HOST:PORT`")
	flags.String("temporal-namespace", "default", "its `NAMESPACE`")
	flags.String("task-queue", "bamboo", "the `QUEUE` that workers take tasks from")
	return f
}

func (f *queueFlags) check() error {
	if f.jobs < 1 || f.jobs > flow.MaxJobs {
		return usage(fmt.Errorf("--jobs must be from 1 to %d", flow.MaxJobs))
	}
	return nil
}

// readQueue returns the queue that a command's flags and the TEMPORAL_* variables name.
func readQueue(v *viper.Viper) flow.Queue {
	return flow.Queue{
		Address:        v.GetString("temporal-address"),
		Namespace:      v.GetString("temporal-namespace"),
		Name:           v.GetString("task-queue"),
		APIKey:         v.GetString("temporal-api-key"),
		ClientCertPath: v.GetString("temporal-client-cert"),
		ClientKeyPath:  v.GetString("temporal-client-key"),
	}
}

// showQueueVariables has the help give a TEMPORAL_* variable that is set as the default of its flag.
func showQueueVariables(flags *pflag.FlagSet) {
	withoutFlags := viper.New()
	bindVariables(withoutFlags)
	for _, s := range temporalSettings {
		if flag := flags.Lookup(s.key); flag != nil && withoutFlags.IsSet(s.key) {
			flag.DefValue = withoutFlags.GetString(s.key)
		}
	}
}
