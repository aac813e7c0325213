import Proviso

print(try await AsyncOperationQueue().add { "ran" }.value)
