# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_kubectl_kstack_global_optspecs
    string join \n n/namespace= kubeconfig= context= kuberc= cluster= user= s/server= token= as= as-group= as-uid= as-user-extra= certificate-authority= client-certificate= client-key= insecure-skip-tls-verify= tls-server-name= request-timeout= disable-compression= username= password= cache-dir= v/v= warnings-as-errors h/help V/version
end

function __fish_kubectl_kstack_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_kubectl_kstack_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_kubectl_kstack_using_subcommand
    set -l cmd (__fish_kubectl_kstack_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -s V -l version -d 'Print version'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "apply" -d 'Apply manifests in dependency order, and wait until they are ready'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "diff" -d 'Show what an apply would change; exit 0 if nothing, 1 if something may, 2 on an error'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "status" -d 'Show how ready the objects of a stack or of some manifests are, or list the stacks'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "graph" -d 'Show what depends on what, and why; needs no cluster'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "history" -d 'List a stack\'s revisions, or print the manifests of one'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "rollback" -d 'Bring a stack back to an earlier revision: show the diff, ask, apply and prune'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "delete" -d 'Delete a stack, or the objects of some manifests, in reverse dependency order'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "lock" -d 'Pin a project\'s clusters and charts in kstack.lock, or move the charts on'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "rename" -d 'Rename a stack or move its record to another namespace, with its history'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "repair" -d 'Rebuild a stack\'s damaged or deleted record from its revisions and labels'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "test" -d 'Create and update manifests, check that they reconcile or fail as expected, and clean up'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "reload" -d 'Find and restart workloads that run on stale configuration'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "render" -d 'Write manifests, without a cluster'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "completion" -d 'Set up tab completion'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "version" -d 'Print kstack\'s version, and the server\'s if there is one'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "options" -d 'List the flags that every command takes'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -s f -l filename -d 'A file, folder or URL, or - for stdin; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -s k -l kustomize -d 'A kustomization\'s folder' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l patch -d 'A file of Kustomize patches for the input; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l chart -d 'A chart\'s folder, archive or OCI reference, or its name in --repo' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l repo -d 'The chart\'s repository' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l version -d 'The chart\'s version, or a range; by default the newest' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l values -d 'A file or URL of values, which may be encrypted with SOPS; repeatable, and the last wins' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l set -d 'A value, as in Helm; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l set-string -d 'A value that stays text' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l set-file -d 'A file\'s contents as a value' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l release-name -d 'The release\'s name, if it is not the stack\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l project -d 'The project file, if it is not the kstack.yaml here or in a folder above' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l stack -d 'Record the objects as members of this stack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -s l -l selector -d 'Take only the objects with these labels' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l from-helm -d 'Take over a deployed Helm release, and then hide it from Helm' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l inventory-policy -d 'Which existing objects a kpt or cli-utils inventory may take' -r -f -a "strict\t'Only the inventory\'s own objects'
adopt\t'Also objects that belong to no inventory'
force-adopt\t'Also objects of other inventories'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l record-label -d 'A label for the stack\'s record and revisions, besides those that all members share; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l field-manager -d 'The name under which the applied fields are owned' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l max-prune -d 'Refuse to start if the prune would delete more than this many objects' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l wait -d 'Wait until every object is ready, not just those that others depend on' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l reload -d 'Restart the workloads whose ConfigMaps and Secrets change' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l bind -d 'Say which cluster kstack.dev/cluster: NAME means: context:CONTEXT, kubeconfig:FILE or secret:NAMESPACE/NAME[:KEY]; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l forget-cluster -d 'Take a cluster that is gone for good off the stack\'s record, with its members; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l rules -d 'A file of ready-when, failed-when and wait rules for whole kinds; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l settle -d 'How long new containers must stay up; 0 turns it off [default: 10s, for workloads with no readiness probe]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l logs -d 'Whose logs to show while they are waited for' -r -f -a "hooks\t'Of hooks and Jobs'
all\t'Also of the pods that are not ready yet'
none\t'Only the end of one that has failed'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l timeout -d 'How long to wait in all; 0 waits for ever [default: 5m]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l concurrency -d 'How many objects to write at once' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l failure-grace -d 'How long a failure that is being retried may last: Config Connector\'s, and with --fail-fast a pod\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -s e -l env -d 'Work on this environment of kstack.yaml, or on several; --stack then narrows the run' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l expect-plan -d 'Write nothing unless the plan still has the ID that `diff` printed; with -e, one for each environment' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l rollback-timeout -d 'How long that rollback may take; by default as long as --timeout' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l history-max -d 'How many revisions to keep; 0 keeps all' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l dry-run -d 'Show what would happen, and change nothing' -r -f -a "none\t'Write to the cluster'
client\t'Only read from the cluster'
server\t'Have the server check each write without storing it'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''
name\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -s m -l message -d 'A note for the stack\'s history' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -s R -l recursive -d 'Also read the subfolders of a folder'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l regenerate -d 'Make the chart\'s generated passwords and certificates anew'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l plain-http -d 'Reach the registry without TLS'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l prune -d 'Delete members that are no longer in the input'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -s y -l yes -d 'Consent to pruning data or most of the stack, and to changing the Secrets of a Helm release'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l adopt -d 'Take over objects that belong to another stack'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l create-namespace -d 'Create the namespace if it is missing; it does not become a member'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l server-side -d 'Accepted as kubectl accepts it; every apply is server-side'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l force -d 'Prune a Namespace or CRD, or drop a CRD\'s field, even if other objects are lost by that; prune without the right to list pods'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l force-conflicts -d 'Take over fields that another manager owns, and all that Helm or `kubectl create` has set'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l replace -d 'Delete and recreate what cannot be edited, unless it holds data'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l no-hooks -d 'Leave hooks out'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l strict -d 'Wait for an object that would count as unchecked, and fail if it stays so'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l fail-fast -d 'Fail on a crash loop, a bad image or a missing reference that lasts for --failure-grace'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l rollback-on-failure -d 'If it fails, go back to the last revision that succeeded; the exit code is still 1'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand apply" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -s f -l filename -d 'A file, folder or URL, or - for stdin; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -s k -l kustomize -d 'A kustomization\'s folder' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l patch -d 'A file of Kustomize patches for the input; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l chart -d 'A chart\'s folder, archive or OCI reference, or its name in --repo' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l repo -d 'The chart\'s repository' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l version -d 'The chart\'s version, or a range; by default the newest' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l values -d 'A file or URL of values, which may be encrypted with SOPS; repeatable, and the last wins' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l set -d 'A value, as in Helm; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l set-string -d 'A value that stays text' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l set-file -d 'A file\'s contents as a value' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l release-name -d 'The release\'s name, if it is not the stack\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l project -d 'The project file, if it is not the kstack.yaml here or in a folder above' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l stack -d 'Record the objects as members of this stack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -s l -l selector -d 'Take only the objects with these labels' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l from-helm -d 'Take over a deployed Helm release, and then hide it from Helm' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l inventory-policy -d 'Which existing objects a kpt or cli-utils inventory may take' -r -f -a "strict\t'Only the inventory\'s own objects'
adopt\t'Also objects that belong to no inventory'
force-adopt\t'Also objects of other inventories'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l record-label -d 'A label for the stack\'s record and revisions, besides those that all members share; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l field-manager -d 'The name under which the applied fields are owned' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l max-prune -d 'Refuse to start if the prune would delete more than this many objects' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l wait -d 'Wait until every object is ready, not just those that others depend on' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l reload -d 'Restart the workloads whose ConfigMaps and Secrets change' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l bind -d 'Say which cluster kstack.dev/cluster: NAME means: context:CONTEXT, kubeconfig:FILE or secret:NAMESPACE/NAME[:KEY]; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l forget-cluster -d 'Take a cluster that is gone for good off the stack\'s record, with its members; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l rules -d 'A file of ready-when, failed-when and wait rules for whole kinds; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l settle -d 'How long new containers must stay up; 0 turns it off [default: 10s, for workloads with no readiness probe]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l logs -d 'Whose logs to show while they are waited for' -r -f -a "hooks\t'Of hooks and Jobs'
all\t'Also of the pods that are not ready yet'
none\t'Only the end of one that has failed'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l timeout -d 'How long to wait in all; 0 waits for ever [default: 5m]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l concurrency -d 'How many objects to write at once' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l failure-grace -d 'How long a failure that is being retried may last: Config Connector\'s, and with --fail-fast a pod\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -s e -l env -d 'Work on this environment of kstack.yaml, or on several; --stack then narrows the run' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -s o -l output -d 'The output format; markdown fits a pull request\'s comment' -r -f -a "text\t''
json\t''
markdown\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -s R -l recursive -d 'Also read the subfolders of a folder'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l regenerate -d 'Make the chart\'s generated passwords and certificates anew'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l plain-http -d 'Reach the registry without TLS'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l prune -d 'Delete members that are no longer in the input'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -s y -l yes -d 'Consent to pruning data or most of the stack, and to changing the Secrets of a Helm release'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l adopt -d 'Take over objects that belong to another stack'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l create-namespace -d 'Create the namespace if it is missing; it does not become a member'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l server-side -d 'Accepted as kubectl accepts it; every apply is server-side'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l force -d 'Prune a Namespace or CRD, or drop a CRD\'s field, even if other objects are lost by that; prune without the right to list pods'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l force-conflicts -d 'Take over fields that another manager owns, and all that Helm or `kubectl create` has set'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l replace -d 'Delete and recreate what cannot be edited, unless it holds data'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l no-hooks -d 'Leave hooks out'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l strict -d 'Wait for an object that would count as unchecked, and fail if it stays so'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l fail-fast -d 'Fail on a crash loop, a bad image or a missing reference that lasts for --failure-grace'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l summary -d 'Print a line for each object that would change, and not the changes'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and not __fish_seen_subcommand_from machines" -f -a "machines" -d 'Show what Cluster API has not propagated to Machines and Nodes, or preview an edit'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -s l -l selector -d 'Only Clusters with these labels' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -s f -l filename -d 'A file, folder or URL, or - for stdin; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -s k -l kustomize -d 'A kustomization\'s folder' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l stack -d 'With -f, the stack that the input is applied as' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l nodes -d 'Also compare each Machine with its Node' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l workload-kubeconfig -d 'Reach the workload cluster with this kubeconfig instead of its Secret' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l timeout -d 'How long to wait in all; 0 waits for ever [default: 5m]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l field-manager -d 'With -f, who deploys the edit, where the objects\' field managers do not tell' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -s A -l all-namespaces -d 'Look in all namespaces'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -s R -l recursive -d 'Also read the subfolders of a folder'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l prune -d 'Also judge the stack\'s members that the input lacks, which a prune would delete'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l wait -d 'Wait until everything has propagated'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l expect-no-rollout -d 'Exit 1 if Machines are, would be or might be replaced'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand diff; and __fish_seen_subcommand_from machines" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -s f -l filename -d 'A file, folder or URL, or - for stdin; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -s k -l kustomize -d 'A kustomization\'s folder' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l patch -d 'A file of Kustomize patches for the input; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l chart -d 'A chart\'s folder, archive or OCI reference, or its name in --repo' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l repo -d 'The chart\'s repository' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l version -d 'The chart\'s version, or a range; by default the newest' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l values -d 'A file or URL of values, which may be encrypted with SOPS; repeatable, and the last wins' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l set -d 'A value, as in Helm; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l set-string -d 'A value that stays text' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l set-file -d 'A file\'s contents as a value' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l release-name -d 'The release\'s name, if it is not the stack\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l stack -d 'The stack to show; beside --chart, the one that it is rendered for' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l rules -d 'A file of ready-when, failed-when and wait rules for whole kinds; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l bind -d 'Say which cluster kstack.dev/cluster: NAME means: context:CONTEXT, kubeconfig:FILE or secret:NAMESPACE/NAME[:KEY]; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l forget-cluster -d 'Take a cluster that is gone for good off the stack\'s record, with its members; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l timeout -d 'How long to wait in all; 0 waits for ever [default: 5m]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l concurrency -d 'How many objects to write at once' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l failure-grace -d 'How long a failure that is being retried may last: Config Connector\'s, and with --fail-fast a pod\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l project -d 'The project file, if it is not the kstack.yaml here or in a folder above' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -s e -l env -d 'Work on this environment of kstack.yaml, or on several; --stack then narrows the run' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -s R -l recursive -d 'Also read the subfolders of a folder'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l regenerate -d 'Make the chart\'s generated passwords and certificates anew'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l plain-http -d 'Reach the registry without TLS'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -s A -l all-namespaces -d 'Look in all namespaces'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l wait -d 'Wait until every object is ready, and exit 1 if one is not'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l strict -d 'Wait for an object that would count as unchecked, and fail if it stays so'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l fail-fast -d 'Fail on a crash loop, a bad image or a missing reference that lasts for --failure-grace'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand status" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -s f -l filename -d 'A file, folder or URL, or - for stdin; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -s k -l kustomize -d 'A kustomization\'s folder' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l patch -d 'A file of Kustomize patches for the input; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l chart -d 'A chart\'s folder, archive or OCI reference, or its name in --repo' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l repo -d 'The chart\'s repository' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l version -d 'The chart\'s version, or a range; by default the newest' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l values -d 'A file or URL of values, which may be encrypted with SOPS; repeatable, and the last wins' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l set -d 'A value, as in Helm; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l set-string -d 'A value that stays text' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l set-file -d 'A file\'s contents as a value' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l release-name -d 'The release\'s name, if it is not the stack\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l bind -d 'Accepted so that one set of flags serves every command; no other cluster is asked' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l stack -d 'With -e, only these stacks and what they need' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l timeout -d 'How long to wait in all; 0 waits for ever [default: 5m]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l project -d 'The project file, if it is not the kstack.yaml here or in a folder above' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -s o -l output -d 'The output format' -r -f -a "tree\t''
dot\t''
mermaid\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -s e -l env -d 'Work on this environment of kstack.yaml, or on several; --stack then narrows the run' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -s R -l recursive -d 'Also read the subfolders of a folder'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l regenerate -d 'Make the chart\'s generated passwords and certificates anew'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l plain-http -d 'Reach the registry without TLS'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand graph" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l stack -d 'The same, as other commands take it' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l revision -d 'Print this revision\'s manifests, with Secrets masked' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l bind -d 'Accepted so that one set of flags serves every command; no other cluster is asked' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -s e -l env -d 'Work on this environment of kstack.yaml, or on several; --stack then narrows the run' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l project -d 'The project file, if it is not the kstack.yaml here or in a folder above' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand history" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l stack -d 'The same, as other commands take it' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l to -d 'The revision; by default the last good one before the present, or where the last rollback went' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -s m -l message -d 'A note for the stack\'s history' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l history-max -d 'How many revisions to keep; 0 keeps all' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l max-prune -d 'Refuse to start if the prune would delete more than this many objects' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l wait -d 'Wait until every object is ready, not just those that others depend on' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l reload -d 'Restart the workloads whose ConfigMaps and Secrets change' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l bind -d 'Say which cluster kstack.dev/cluster: NAME means: context:CONTEXT, kubeconfig:FILE or secret:NAMESPACE/NAME[:KEY]; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l forget-cluster -d 'Take a cluster that is gone for good off the stack\'s record, with its members; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l rules -d 'A file of ready-when, failed-when and wait rules for whole kinds; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l settle -d 'How long new containers must stay up; 0 turns it off [default: 10s, for workloads with no readiness probe]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l logs -d 'Whose logs to show while they are waited for' -r -f -a "hooks\t'Of hooks and Jobs'
all\t'Also of the pods that are not ready yet'
none\t'Only the end of one that has failed'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l timeout -d 'How long to wait in all; 0 waits for ever [default: 5m]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l concurrency -d 'How many objects to write at once' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l failure-grace -d 'How long a failure that is being retried may last: Config Connector\'s, and with --fail-fast a pod\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l dry-run -d 'Show what would happen, and change nothing' -r -f -a "none\t'Write to the cluster'
client\t'Only read from the cluster'
server\t'Have the server check each write without storing it'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -s e -l env -d 'Work on this environment of kstack.yaml, or on several; --stack then narrows the run' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l project -d 'The project file, if it is not the kstack.yaml here or in a folder above' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''
name\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -s y -l yes -d 'Do not ask; required without a terminal'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l force -d 'Prune a Namespace or CRD, or drop a CRD\'s field, even if other objects are lost by that; prune without the right to list pods'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l force-conflicts -d 'Take over fields that another manager owns, and all that Helm or `kubectl create` has set'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l replace -d 'Delete and recreate what cannot be edited, unless it holds data'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l no-hooks -d 'Leave hooks out'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l strict -d 'Wait for an object that would count as unchecked, and fail if it stays so'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l fail-fast -d 'Fail on a crash loop, a bad image or a missing reference that lasts for --failure-grace'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rollback" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -s f -l filename -d 'A file, folder or URL, or - for stdin; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -s k -l kustomize -d 'A kustomization\'s folder' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l stack -d 'The stack to delete' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l inventory-policy -d 'Which objects of a kpt or cli-utils inventory may be deleted' -r -f -a "strict\t'Only the inventory\'s own objects'
adopt\t'Also objects that belong to no inventory'
force-adopt\t'Also objects of other inventories'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l wait -d 'Wait until every object is gone, not just those that others wait for' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l dry-run -d 'Show what would happen, and change nothing' -r -f -a "none\t'Write to the cluster'
client\t'Only read from the cluster'
server\t'Have the server check each write without storing it'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l bind -d 'Say which cluster kstack.dev/cluster: NAME means: context:CONTEXT, kubeconfig:FILE or secret:NAMESPACE/NAME[:KEY]; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l forget-cluster -d 'Take a cluster that is gone for good off the stack\'s record, with its members; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l timeout -d 'How long to wait in all; 0 waits for ever [default: 5m]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l concurrency -d 'How many objects to write at once' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l failure-grace -d 'How long a failure that is being retried may last: Config Connector\'s, and with --fail-fast a pod\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l logs -d 'Whose logs to show while they are waited for' -r -f -a "hooks\t'Of hooks and Jobs'
all\t'Also of the pods that are not ready yet'
none\t'Only the end of one that has failed'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l project -d 'The project file, if it is not the kstack.yaml here or in a folder above' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''
name\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -s e -l env -d 'Work on this environment of kstack.yaml, or on several; --stack then narrows the run' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -s R -l recursive -d 'Also read the subfolders of a folder'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -s y -l yes -d 'Do not ask; required without a terminal'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l force -d 'Delete even what objects outside the stack use or live in'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l no-hooks -d 'Leave the delete hooks out'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l remove-deletion-defender -d 'For what a test left: lift Config Connector\'s deletion-defender finalizer'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand delete" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l stack -d 'Only the charts of these stacks' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l from -d 'Copy the chart versions of this environment' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l timeout -d 'How long to wait in all; 0 waits for ever [default: 5m]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -s e -l env -d 'Only these environments; by default all' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l project -d 'The project file, if it is not the kstack.yaml here or in a folder above' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l repin -d 'Pin the cluster that the context leads to now, in place of the pinned one'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand lock" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l dry-run -d 'Show what would happen, and change nothing' -r -f -a "none\t'Write to the cluster'
client\t'Only read from the cluster'
server\t'Have the server check each write without storing it'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l bind -d 'Say which cluster kstack.dev/cluster: NAME means: context:CONTEXT, kubeconfig:FILE or secret:NAMESPACE/NAME[:KEY]; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l forget-cluster -d 'Take a cluster that is gone for good off the stack\'s record, with its members; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l timeout -d 'How long to wait in all; 0 waits for ever [default: 5m]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand rename" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l stack -d 'The same, as other commands take it' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l dry-run -d 'Show what would happen, and change nothing' -r -f -a "none\t'Write to the cluster'
client\t'Only read from the cluster'
server\t'Have the server check each write without storing it'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l bind -d 'Say which cluster kstack.dev/cluster: NAME means: context:CONTEXT, kubeconfig:FILE or secret:NAMESPACE/NAME[:KEY]; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l forget-cluster -d 'Take a cluster that is gone for good off the stack\'s record, with its members; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l timeout -d 'How long to wait in all; 0 waits for ever [default: 5m]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand repair" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -s f -l filename -d 'A file, folder or URL, or - for stdin; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -s k -l kustomize -d 'A kustomization\'s folder' -r -f -a "(__fish_complete_directories)"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l patch -d 'A file of Kustomize patches for the input; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l chart -d 'A chart\'s folder, archive or OCI reference, or its name in --repo' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l repo -d 'The chart\'s repository' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l version -d 'The chart\'s version, or a range; by default the newest' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l values -d 'A file or URL of values, which may be encrypted with SOPS; repeatable, and the last wins' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l set -d 'A value, as in Helm; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l set-string -d 'A value that stays text' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l set-file -d 'A file\'s contents as a value' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l release-name -d 'The release\'s name, if it is not the stack\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l then -d 'Then apply this file or folder over the last, as a step of its own; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l expect-error -d 'Pass only if the last step fails with a matching message' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l expect-stable -d 'After each step, watch for this long, and fail if an object keeps being rewritten' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l cleanup -d 'When to delete what the test created' -r -f -a "always\t''
on-success\t''
never\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l junit -d 'Also write the results to this file as JUnit XML' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l rules -d 'A file of ready-when, failed-when and wait rules for whole kinds; repeatable' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l settle -d 'How long new containers must stay up; 0 turns it off [default: 10s, for workloads with no readiness probe]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l logs -d 'Whose logs to show while they are waited for' -r -f -a "hooks\t'Of hooks and Jobs'
all\t'Also of the pods that are not ready yet'
none\t'Only the end of one that has failed'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l bind -d 'Say which cluster kstack.dev/cluster: NAME means: context:CONTEXT, kubeconfig:FILE or secret:NAMESPACE/NAME[:KEY]; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l forget-cluster -d 'Take a cluster that is gone for good off the stack\'s record, with its members; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l timeout -d 'How long to wait in all; 0 waits for ever [default: 5m]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l concurrency -d 'How many objects to write at once' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l failure-grace -d 'How long a failure that is being retried may last: Config Connector\'s, and with --fail-fast a pod\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -s R -l recursive -d 'Also read the subfolders of a folder'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l regenerate -d 'Make the chart\'s generated passwords and certificates anew'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l plain-http -d 'Reach the registry without TLS'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l ephemeral-namespace -d 'Run in a fresh namespace, so that runs can go side by side'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l remove-deletion-defender -d 'In clean-up, lift Config Connector\'s deletion-defender finalizer'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l no-hooks -d 'Leave hooks out, the test hooks too'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l strict -d 'Wait for an object that would count as unchecked, and fail if it stays so'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l fail-fast -d 'Fail on a crash loop, a bad image or a missing reference that lasts for --failure-grace'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand test" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -f -a "status" -d 'Show which pods run on an old ConfigMap, Secret or CSI secret'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -f -a "trigger" -d 'Restart workloads: by name, by a source that they consume, or because they are stale'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -f -a "watch" -d 'Keep restarting opted-in workloads when their sources change, as Reloader does'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and not __fish_seen_subcommand_from status trigger watch help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -s l -l selector -d 'Only workloads with these labels' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l clock-tolerance -d 'How far a node\'s clock may be from the API server\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l resources-to-ignore -d 'Do not read these kinds of source' -r -f -a "configmaps\t''
secrets\t''
secretproviderclasses\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l auto-annotation -d 'The key that opts a workload in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l configmap-auto-annotation -d 'The key that opts a workload in for its ConfigMaps' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l secret-auto-annotation -d 'The key that opts a workload in for its Secrets' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l configmap-annotation -d 'The key that names ConfigMaps' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l secret-annotation -d 'The key that names Secrets' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l auto-search-annotation -d 'The key that opts a workload in for matching sources' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l search-match-annotation -d 'The key that makes a source match' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l ignore-annotation -d 'The key that keeps a source from reloading anything' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l pause-deployment-annotation -d 'The key of a Deployment\'s pause period' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l pause-deployment-time-annotation -d 'The key under which the start of a pause is written' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -s A -l all-namespaces -d 'Look in all namespaces'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l exit-code -d 'Exit 1 if something is stale or missing, or its source may not be read'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from status" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -s l -l selector -d 'Only workloads with these labels' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l clock-tolerance -d 'How far a node\'s clock may be from the API server\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l resources-to-ignore -d 'Do not read these kinds of source' -r -f -a "configmaps\t''
secrets\t''
secretproviderclasses\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l auto-annotation -d 'The key that opts a workload in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l configmap-auto-annotation -d 'The key that opts a workload in for its ConfigMaps' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l secret-auto-annotation -d 'The key that opts a workload in for its Secrets' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l configmap-annotation -d 'The key that names ConfigMaps' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l secret-annotation -d 'The key that names Secrets' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l auto-search-annotation -d 'The key that opts a workload in for matching sources' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l search-match-annotation -d 'The key that makes a source match' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l ignore-annotation -d 'The key that keeps a source from reloading anything' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l pause-deployment-annotation -d 'The key of a Deployment\'s pause period' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l pause-deployment-time-annotation -d 'The key under which the start of a pause is written' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l max-parallel -d 'How many workloads roll at once; implies --wait [default: 4]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l settle -d 'How long new containers must stay up; 0 turns it off [default: 10s, for workloads with no readiness probe]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l strategy -d 'Which of Reloader\'s markers to set' -r -f -a "annotations\t'Set an annotation on the pod template'
env-vars\t'Set a STAKATER_ variable in a container'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l dry-run -d 'Show what would happen, and change nothing' -r -f -a "none\t'Write to the cluster'
client\t'Only read from the cluster'
server\t'Have the server check each write without storing it'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l timeout -d 'How long to wait in all; 0 waits for ever [default: 5m]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -s A -l all-namespaces -d 'Look in all namespaces'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l stale -d 'Restart the workloads that are stale'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l force -d 'Restart even a workload whose new pods would lack a source or key that they require'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l wait -d 'Wait for each rollout, and stop at the first that fails'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l include-jobs -d 'Also run Jobs again and start CronJobs'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from trigger" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l namespaces -d 'Watch these namespaces' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l namespace-selector -d 'Watch the namespaces with these labels' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l namespaces-to-ignore -d 'Leave these namespaces alone' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l resource-label-selector -d 'Watch only sources with these labels' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l ignored-workload-types -d 'Leave these kinds of workload alone' -r -f -a "jobs\t''
cronjobs\t''
rollouts\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l catch-up -d 'Which workloads to restart for changes that the watcher did not see' -r -f -a "certain\t'Those that a baseline or a marker shows to be stale'
likely\t'Also those that only a time speaks against'
off\t'None'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l debounce -d 'Changes that come within this time of each other give one restart' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l max-parallel -d 'How many workloads roll at once' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l rollout-timeout -d 'A rollout that takes longer counts as failed, and frees its slot; 0 waits for ever' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l settle -d 'How long new containers must stay up; 0 turns it off [default: 10s, for workloads with no readiness probe]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l webhook-url -d 'Post to this URL when a source changes, and restart nothing' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l log-level -d 'The least important messages to log' -r -f -a "trace\t''
debug\t''
info\t''
warning\t''
error\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l log-format -d 'The format of the log' -r -f -a "text\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l clock-tolerance -d 'How far a node\'s clock may be from the API server\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l strategy -d 'Which of Reloader\'s markers to set' -r -f -a "annotations\t'Set an annotation on the pod template'
env-vars\t'Set a STAKATER_ variable in a container'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l dry-run -d 'Show what would happen, and change nothing' -r -f -a "none\t'Write to the cluster'
client\t'Only read from the cluster'
server\t'Have the server check each write without storing it'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l resources-to-ignore -d 'Do not read these kinds of source' -r -f -a "configmaps\t''
secrets\t''
secretproviderclasses\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l auto-annotation -d 'The key that opts a workload in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l configmap-auto-annotation -d 'The key that opts a workload in for its ConfigMaps' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l secret-auto-annotation -d 'The key that opts a workload in for its Secrets' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l configmap-annotation -d 'The key that names ConfigMaps' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l secret-annotation -d 'The key that names Secrets' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l auto-search-annotation -d 'The key that opts a workload in for matching sources' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l search-match-annotation -d 'The key that makes a source match' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l ignore-annotation -d 'The key that keeps a source from reloading anything' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l pause-deployment-annotation -d 'The key of a Deployment\'s pause period' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l pause-deployment-time-annotation -d 'The key under which the start of a pause is written' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l pprof-addr -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l listen -d 'Serve /live, /ready and /metrics here, such as :9090' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -s o -l output -d 'The output format; json gives one line for each restart' -r -f -a "text\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -s A -l all-namespaces -d 'Look in all namespaces'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l auto-reload-all -d 'Treat workloads with no auto annotation as opted in'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l reload-on-create -d 'Also restart when a source is created'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l reload-on-delete -d 'Also restart when a source is deleted'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l include-jobs -d 'Also run Jobs again and start CronJobs'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l enable-ha
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l enable-pprof
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l enable-csi-integration
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l is-Argo-Rollouts
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l sync-after-restart
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from watch" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from help" -f -a "status" -d 'Show which pods run on an old ConfigMap, Secret or CSI secret'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from help" -f -a "trigger" -d 'Restart workloads: by name, by a source that they consume, or because they are stale'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from help" -f -a "watch" -d 'Keep restarting opted-in workloads when their sources change, as Reloader does'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand reload; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -f -a "controlplane" -d 'Turn a Karmada resource into the manifests of a complete control plane'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -f -a "watcher" -d 'Write the manifests that run `reload watch` in a cluster, with the flags that are given here'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and not __fish_seen_subcommand_from controlplane watcher help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -s f -l filename -d 'A file or URL with a Karmada resource, or - for stdin; without it, the defaults' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l name -d 'The control plane\'s name, instead of the resource\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l karmada-version -d 'The tag of Karmada\'s images' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l set -d 'Set a field of the resource; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l component -d 'Render only this component; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l target -d 'Which API server the manifests are for' -r -f -a "host\t'The cluster that runs the pods'
karmada\t'The Karmada API server itself'
all\t'Both, and the members, for one apply with --bind karmada=...'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l crds -d 'Karmada\'s crds.tar.gz, or its unpacked folder, for --target karmada or all' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l member -d 'Join this cluster, which Karmada reaches at the URL and apply by --bind NAME; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l pki-dir -d 'Keep keys and certificates here, and render the Secrets' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l ca-cert -d 'Your own CA\'s certificate' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l ca-key -d 'Your own CA\'s key' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l apiserver-address -d 'An outside address for the certificates and the admin kubeconfig; --pki-dir remembers it, and none drops it' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -s o -l output -d 'The output format' -r -f -a "yaml\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l output-dir -d 'Write a file for each object, and a kustomization' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l operator-compat -d 'Ignore the fields that karmada-operator ignores'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l renew -d 'Reissue every leaf certificate'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from controlplane" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l image -d 'An image that has kubectl-kstack on its PATH' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l name -d 'The name of the Deployment and its ServiceAccount' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l namespaces -d 'Watch these namespaces' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l namespace-selector -d 'Watch the namespaces with these labels' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l namespaces-to-ignore -d 'Leave these namespaces alone' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l resource-label-selector -d 'Watch only sources with these labels' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l ignored-workload-types -d 'Leave these kinds of workload alone' -r -f -a "jobs\t''
cronjobs\t''
rollouts\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l catch-up -d 'Which workloads to restart for changes that the watcher did not see' -r -f -a "certain\t'Those that a baseline or a marker shows to be stale'
likely\t'Also those that only a time speaks against'
off\t'None'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l debounce -d 'Changes that come within this time of each other give one restart' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l max-parallel -d 'How many workloads roll at once' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l rollout-timeout -d 'A rollout that takes longer counts as failed, and frees its slot; 0 waits for ever' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l settle -d 'How long new containers must stay up; 0 turns it off [default: 10s, for workloads with no readiness probe]' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l webhook-url -d 'Post to this URL when a source changes, and restart nothing' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l log-level -d 'The least important messages to log' -r -f -a "trace\t''
debug\t''
info\t''
warning\t''
error\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l log-format -d 'The format of the log' -r -f -a "text\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l clock-tolerance -d 'How far a node\'s clock may be from the API server\'s' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l strategy -d 'Which of Reloader\'s markers to set' -r -f -a "annotations\t'Set an annotation on the pod template'
env-vars\t'Set a STAKATER_ variable in a container'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l dry-run -d 'Show what would happen, and change nothing' -r -f -a "none\t'Write to the cluster'
client\t'Only read from the cluster'
server\t'Have the server check each write without storing it'"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l resources-to-ignore -d 'Do not read these kinds of source' -r -f -a "configmaps\t''
secrets\t''
secretproviderclasses\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l auto-annotation -d 'The key that opts a workload in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l configmap-auto-annotation -d 'The key that opts a workload in for its ConfigMaps' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l secret-auto-annotation -d 'The key that opts a workload in for its Secrets' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l configmap-annotation -d 'The key that names ConfigMaps' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l secret-annotation -d 'The key that names Secrets' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l auto-search-annotation -d 'The key that opts a workload in for matching sources' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l search-match-annotation -d 'The key that makes a source match' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l ignore-annotation -d 'The key that keeps a source from reloading anything' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l pause-deployment-annotation -d 'The key of a Deployment\'s pause period' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l pause-deployment-time-annotation -d 'The key under which the start of a pause is written' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l pprof-addr -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -s o -l output -d 'The output format' -r -f -a "yaml\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -s A -l all-namespaces -d 'Look in all namespaces'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l auto-reload-all -d 'Treat workloads with no auto annotation as opted in'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l reload-on-create -d 'Also restart when a source is created'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l reload-on-delete -d 'Also restart when a source is deleted'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l include-jobs -d 'Also run Jobs again and start CronJobs'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l enable-ha
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l enable-pprof
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l enable-csi-integration
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l is-Argo-Rollouts
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l sync-after-restart
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from watcher" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from help" -f -a "controlplane" -d 'Turn a Karmada resource into the manifests of a complete control plane'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from help" -f -a "watcher" -d 'Write the manifests that run `reload watch` in a cluster, with the flags that are given here'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand render; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -f -a "install" -d 'Make `kubectl kstack <TAB>` work, wherever kubectl\'s own completion does'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -f -a "bash" -d 'Print a script that completes `kubectl-kstack` in bash'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -f -a "zsh" -d 'The same for zsh'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -f -a "fish" -d 'The same for fish'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -f -a "powershell" -d 'The same for PowerShell'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and not __fish_seen_subcommand_from install bash zsh fish powershell help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l dir -d 'A folder on PATH; by default, the one that holds kubectl-kstack' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from install" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from bash" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from zsh" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from fish" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from powershell" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from help" -f -a "install" -d 'Make `kubectl kstack <TAB>` work, wherever kubectl\'s own completion does'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from help" -f -a "bash" -d 'Print a script that completes `kubectl-kstack` in bash'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from help" -f -a "zsh" -d 'The same for zsh'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from help" -f -a "fish" -d 'The same for fish'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from help" -f -a "powershell" -d 'The same for PowerShell'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand completion; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l client -d 'Do not ask the server'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand version" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -s n -l namespace -d 'The namespace to work in' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l kubeconfig -d 'The kubeconfig file to use' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l context -d 'The kubeconfig context to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l kuberc -d 'The kuberc file that says which credential plugins may run' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l cluster -d 'The kubeconfig cluster to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l user -d 'The kubeconfig user to use' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -s s -l server -d 'The address of the API server' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l token -d 'A bearer token' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l as -d 'The user to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l as-group -d 'A group to impersonate; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l as-uid -d 'The UID to impersonate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l as-user-extra -d 'An extra field of the impersonated user; repeatable' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l certificate-authority -d 'The certificate authority that signed the server\'s certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l client-certificate -d 'A client certificate' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l client-key -d 'The client certificate\'s key' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l insecure-skip-tls-verify -d 'Do not verify the server\'s certificate' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l tls-server-name -d 'The name to verify the server\'s certificate against' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l request-timeout -d 'How long to wait for the answer to one request; 0 leaves it to kstack' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l disable-compression -d 'Do not ask for compressed replies' -r -f -a "true\t''
false\t''"
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l username -d 'The user name for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l password -d 'The password for basic authentication' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l cache-dir -d 'Accepted as kubectl accepts it; kstack keeps no cache' -r -F
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -s v -l v -d 'Log each request, without its body, from level 6' -r
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -l warnings-as-errors -d 'Fail if the server sends a warning'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand options" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "apply" -d 'Apply manifests in dependency order, and wait until they are ready'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "diff" -d 'Show what an apply would change; exit 0 if nothing, 1 if something may, 2 on an error'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "status" -d 'Show how ready the objects of a stack or of some manifests are, or list the stacks'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "graph" -d 'Show what depends on what, and why; needs no cluster'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "history" -d 'List a stack\'s revisions, or print the manifests of one'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "rollback" -d 'Bring a stack back to an earlier revision: show the diff, ask, apply and prune'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "delete" -d 'Delete a stack, or the objects of some manifests, in reverse dependency order'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "lock" -d 'Pin a project\'s clusters and charts in kstack.lock, or move the charts on'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "rename" -d 'Rename a stack or move its record to another namespace, with its history'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "repair" -d 'Rebuild a stack\'s damaged or deleted record from its revisions and labels'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "test" -d 'Create and update manifests, check that they reconcile or fail as expected, and clean up'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "reload" -d 'Find and restart workloads that run on stale configuration'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "render" -d 'Write manifests, without a cluster'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "completion" -d 'Set up tab completion'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "version" -d 'Print kstack\'s version, and the server\'s if there is one'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "options" -d 'List the flags that every command takes'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and not __fish_seen_subcommand_from apply diff status graph history rollback delete lock rename repair test reload render completion version options help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and __fish_seen_subcommand_from diff" -f -a "machines" -d 'Show what Cluster API has not propagated to Machines and Nodes, or preview an edit'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and __fish_seen_subcommand_from reload" -f -a "status" -d 'Show which pods run on an old ConfigMap, Secret or CSI secret'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and __fish_seen_subcommand_from reload" -f -a "trigger" -d 'Restart workloads: by name, by a source that they consume, or because they are stale'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and __fish_seen_subcommand_from reload" -f -a "watch" -d 'Keep restarting opted-in workloads when their sources change, as Reloader does'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and __fish_seen_subcommand_from render" -f -a "controlplane" -d 'Turn a Karmada resource into the manifests of a complete control plane'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and __fish_seen_subcommand_from render" -f -a "watcher" -d 'Write the manifests that run `reload watch` in a cluster, with the flags that are given here'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and __fish_seen_subcommand_from completion" -f -a "install" -d 'Make `kubectl kstack <TAB>` work, wherever kubectl\'s own completion does'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and __fish_seen_subcommand_from completion" -f -a "bash" -d 'Print a script that completes `kubectl-kstack` in bash'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and __fish_seen_subcommand_from completion" -f -a "zsh" -d 'The same for zsh'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and __fish_seen_subcommand_from completion" -f -a "fish" -d 'The same for fish'
complete -c kubectl-kstack -n "__fish_kubectl_kstack_using_subcommand help; and __fish_seen_subcommand_from completion" -f -a "powershell" -d 'The same for PowerShell'
