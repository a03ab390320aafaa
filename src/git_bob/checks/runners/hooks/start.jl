# Loaded with `--load`, before Julia runs its `--eval` options or its script.
# Pkg gives that option also to the processes that precompile, and to one that only answers a question.
if ccall(:jl_generating_output, Cint, ()) == 0
    let snippets = String[]
        for (option, code) in Base.unsafe_load_commands(Base.JLOptions().commands)
            option == 'e' && push!(snippets, code)
        end
        if !isempty(PROGRAM_FILE) || occursin(".jl", join(snippets))
            hook = Base.include(Main, joinpath(@__DIR__, "testsets.jl"))
            Core.eval(hook, :(main($snippets)))
        end
    end
end
