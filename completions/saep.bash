# Written by docs/generate.py from src/options/table.c and cli/.
_saep() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=
    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word == = ]] && word=
    if ((COMP_CWORD == 1)) || [[ $before == help ]]; then
        words='fit predict evaluate show export prune compare info --help --version'
    elif [[ $word == -* ]]; then
        case ${COMP_WORDS[1]} in
        fit) words='-o --output --integer --held-out-predictions --keep-formulas --json --verbose -q --quiet --target --labels --task --loss --decide --false-alarms --positive --monotone --test --classes --ignore --categorical --text --weight-column --image-size --backbone --sheet --encoding --separator --decimal --header --date-order --signal --window --stride --sample-rate --validation --group-column --time-column --select-on --selection-folds --preset --time-limit --rounds --steps --effort --candidates-per-round --max-bytes --max-members --max-latency-us --max-ram --max-operations --latency-calibration --precision --compact --no-compact --distil --no-distil --like --teacher --space --families --proposals --pruner --weights --alpha --tolerance --prune-on --objective --depth-penalty --grow --train-against --optimizer --batch --rate --bf16 --width --activation --links --seed --threads --device --checkpoint --help' ;;
        predict) words='-o --output --proba --threshold --interval --integer --reasons --keep-columns --keep-formulas --json -q --quiet --sheet --encoding --separator --decimal --header --date-order --signal --window --stride --sample-rate --threads --help' ;;
        evaluate) words='--threshold --integer --importance --json -q --quiet --target --labels --classes --weight-column --sheet --encoding --separator --decimal --header --date-order --signal --window --stride --sample-rate --seed --threads --help' ;;
        show) words='-o --output --html --member --json -q --quiet --data --target --labels --sheet --encoding --separator --decimal --header --date-order --signal --window --stride --sample-rate --threads --help' ;;
        export) words='-o --output --threshold --interval --integer --portable --format --name --json -q --quiet --precision --help' ;;
        prune) words='-o --output --json -q --quiet --data --target --labels --task --test --test-labels --classes --weight-column --sheet --encoding --separator --decimal --header --date-order --signal --window --stride --sample-rate --preset --max-bytes --max-members --pruner --weights --alpha --tolerance --prune-on --keep --scores --objective --depth-penalty --seed --threads --help' ;;
        compare) words='-o --output --keep-formulas --json -q --quiet --target --labels --task --loss --monotone --classes --ignore --categorical --text --weight-column --image-size --sheet --encoding --separator --decimal --header --date-order --signal --window --stride --sample-rate --group-column --select-on --selection-folds --preset --rounds --steps --effort --candidates-per-round --max-bytes --max-members --max-latency-us --max-ram --max-operations --latency-calibration --precision --space --families --proposals --alpha --tolerance --prune-on --objective --depth-penalty --grow --train-against --optimizer --batch --rate --bf16 --width --activation --links --methods --unranked --alphas --pairs --targets --names --folds --folds-at-once --seed --threads --device --checkpoint --help' ;;
        info) words='--json -q --quiet --help' ;;
        esac
    else
        case $before in
        --format) words='c onnx arduino' ;;
        --task) words='binary multiclass regression anomaly' ;;
        --decimal) words='auto point comma' ;;
        --header) words='auto yes no' ;;
        --date-order) words='auto day-first month-first' ;;
        --select-on) words='held-out training' ;;
        --preset) words='paper fast default best' ;;
        --precision) words='f32 f16 int8' ;;
        --space) words='mlp cnn cnn-pool linked table image signal anomaly backbone patches' ;;
        --proposals) words='guided random' ;;
        --pruner) words='none prs pap pie greedy backward exhaustive top kappa orientation' ;;
        --weights) words='uniform learned' ;;
        --prune-on) words='loss error' ;;
        --scores) words='logits probabilities labels' ;;
        --objective) words='loss error' ;;
        --grow) words='always if-better' ;;
        --train-against) words='self ensemble' ;;
        --optimizer) words='momentum rmsprop adam' ;;
        --activation) words='relu sigmoid' ;;
        --links) words='previous all' ;;
        --device) words='cpu cuda opencl' ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _saep saep saep-mpi
