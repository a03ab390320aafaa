# Runs what Julia was asked to run inside one more test set, and writes a record for each `@testset`.
# Only the outermost set throws for a failed test, so the later ones still run.
module GitBobTestSets

# Compiling this module would take longer than running it.
Base.Experimental.@compiler_options compile = min optimize = 0 infer = false

# The project may not list Test.
push!(LOAD_PATH, "@stdlib")
const Test = Base.require(Base.PkgId(Base.UUID("8dfed614-e22c-5e08-85e1-65c5234f0b40"), "Test"))
pop!(LOAD_PATH)

const OUTSIDE_ANY_SET = "top level"
const MAX_FAILURES = 20

struct Place
    file::String
    names::Vector{String}
    began::Float64
end

const records = "$(ENV["GIT_BOB_JULIA_RECORDS"])-$(getpid()).records"
const test_folder = Ref("")
const running = IdDict{Any,Place}()
const reported = Base.IdSet{Any}()
const guard = ReentrantLock()

json(value) = string(value)
json(values::Vector) = "[" * join(map(json, values), ",") * "]"
function json(text::AbstractString)
    escaped(c) = !isvalid(c) ? "?" : c < ' ' || c in "\"\\" ? "\\u" * string(UInt32(c), base=16, pad=4) : string(c)
    return "\"" * join(escaped(c) for c in text) * "\""
end

function emit(; fields...)
    isfile(records) || write(records, "{\"runner\":\"julia\"}\n")
    line = join(("\"$name\":$(json(value))" for (name, value) in fields), ",")
    open(stream -> write(stream, "{$line}\n"), records, "a")
end

function emit_result(file, names, status; message="", seconds=0, group=false)
    emit(event="result", file=file, names=names, status=status, message=message, seconds=seconds, group=group)
end

"The set that keeps another's results, as for `@testset let` and TestSetExtensions."
function unwrapped(set)
    for field in (:parent_ts, :wrapped)
        hasproperty(set, field) && return unwrapped(getproperty(set, field))
    end
    return set
end

"The outcomes that belong to a set itself. Those of a set of another kind inside it count too."
function outcomes(set)
    found = Any[]
    for result in set.results
        if result isa Test.Result
            push!(found, result)
        elseif !(unwrapped(result) in reported) && hasproperty(unwrapped(result), :results)
            append!(found, outcomes(unwrapped(result)))
        end
    end
    return found
end

is_failure(outcome) = outcome isa Union{Test.Fail,Test.Error}
is_abort(outcome) = outcome isa Test.Error && outcome.test_type === :nontest_error
is_marked_broken(outcome) = outcome isa Test.Broken || (outcome isa Test.Error && outcome.test_type === :test_unbroken)

function describe(failures)
    text = join((sprint(show, failure) for failure in Iterators.take(failures, MAX_FAILURES)), "\n")
    # Where the methods stand that did not match is not where the failure arose.
    candidates = r"(?s)Closest candidates are:.*?(?=Stacktrace:|\z)"
    return replace(text, candidates => list -> replace(list, r"\.jl:\d+" => ".jl"))
end

function report(place, own, passes)
    # Each is a test of its own, so that turning `@test_broken` into `@test` changes no other expectation.
    for outcome in filter(is_marked_broken, own)
        names = [place.names; "@test_broken $(first(string(outcome.orig_expr), 80))"]
        emit_result(place.file, names, is_failure(outcome) ? "failed" : "skipped", message=describe([outcome]))
    end
    failures = filter(outcome -> is_failure(outcome) && !is_marked_broken(outcome), own)
    passes += count(outcome -> outcome isa Test.Pass, own)
    status = isempty(failures) ? "passed" : "failed"
    only_holds_others = passes == 0 && isempty(failures)
    seconds = round(time() - place.began, digits=3)
    emit_result(place.file, place.names, status, message=describe(failures), seconds=seconds, group=only_holds_others)
end

"A set's own file, which older versions of Julia do not name. One from a library counts for the file that is running."
function file_of(source, parent)
    for candidate in (source, Base.source_path(nothing))
        file = normpath(string(candidate))
        startswith(file, test_folder[]) && return file
    end
    return parent.file
end

# These two are narrower than Test's own methods, and so replace none.
function Test.DefaultTestSet(name::String; options...)
    set = invoke(Test.DefaultTestSet, Tuple{AbstractString}, name; without_failfast(options)...)
    lock(guard) do
        parent = get(running, unwrapped(Test.get_testset()), nothing)
        parent === nothing && return
        running[set] = Place(file_of(get(options, :source, nothing), parent), [parent.names; name], time())
        emit(event="begin", file=running[set].file, names=running[set].names)
    end
    return set
end

function Test.record(parent::Test.DefaultTestSet, set::Test.DefaultTestSet)
    lock(guard) do
        haskey(running, set) || return
        report(pop!(running, set), outcomes(set), set.n_passed)
        push!(reported, set)
    end
    return invoke(Test.record, Tuple{Test.DefaultTestSet,Test.AbstractTestSet}, parent, set)
end

without_failfast(options) = [option for option in pairs(options) if first(option) !== :failfast]

"Run the `--eval` options and the script of the command line."
function run_command_line(snippets)
    foreach(code -> include_string(Main, code, "none"), snippets)
    isempty(PROGRAM_FILE) || Base.include(Main, abspath(PROGRAM_FILE))
end

"Report what stands outside any set. An error there has kept the rest from running, so the records get no end."
function finish(root, file)
    place = pop!(running, root)
    own = outcomes(root)
    # A script without `@test` is judged by its exit code.
    !isfile(records) && root.n_passed == 0 && all(is_abort, own) && return
    report(Place(file, [OUTSIDE_ANY_SET], place.began), filter(!is_abort, own), root.n_passed)
    aborts = filter(is_abort, own)
    if !isempty(aborts)
        emit_result(file, String[], "failed", message=describe(aborts), group=true)
        return
    end
    # Made by hand, and never run.
    for other in values(running)
        emit_result(other.file, other.names, "passed", group=true)
    end
    emit(event="end")
end

function main(snippets)
    ENV["JULIA_STACKTRACE_CONTRACT_HOMEDIR"] = "false"
    file = isempty(PROGRAM_FILE) ? abspath("test", "runtests.jl") : abspath(PROGRAM_FILE)
    test_folder[] = joinpath(dirname(file), "")
    root = nothing
    try
        Test.@testset "All tests" begin
            root = Test.get_testset()
            running[root] = Place(file, String[], time())
            # Or else an `include` would look beside this file.
            delete!(task_local_storage(), :SOURCE_PATH)
            run_command_line(snippets)
        end
    catch error
        error isa Test.TestSetException || rethrow()
        finish(root, file)
        exit(1)
    end
    finish(root, file)
    exit(0)
end

end
