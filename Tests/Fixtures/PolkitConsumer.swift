import Proviso
import ProvisoPolkit

let gate: AuthorizedFor<PolkitAction> = AuthorizedFor(.polkit(CommandLine.arguments[1]))
print(await AsyncOperationQueue().add(conditions: [gate]) {}.outcome.error ?? "ran")
