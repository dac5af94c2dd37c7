package main

func Example() {
	main()
	// Output:
	// network is up
	// cache is up
	// database failed: no quota is left
	// app was skipped
}
